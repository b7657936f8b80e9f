//! Structural checks that tell a credential from text that only looks like one.
//!
//! A check runs at every hit of its rule's literals, and "token" or "https://" are everywhere. So
//! each check starts with its cheapest test, and reads a bounded number of bytes unless it succeeds.

mod assignment;
mod authorization;
mod curl;
mod name;
mod operator;
mod placeholder;
mod private_key;
mod randomness;
mod run;
mod template;
mod token;
mod url;

use std::ops::Range;

pub use template::expand;
pub(crate) use url::AT_SIGN_WITHIN;

/// A native test that a pattern rule applies around its pattern.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// The pattern's match stands apart from the text around it, and is neither words nor a placeholder.
    Token,
    /// The literal is part of a secret's name, and a random value is assigned to that name.
    Assignment,
    /// The literal is `Bearer ` or `Basic `, and credentials follow.
    Authorization,
    /// The literal is `curl `, and the command has a password or a key in its `-u` option.
    CurlUser,
    /// The literal starts a signed JSON Web Token that is not a cursor or the like.
    Jwt,
    /// The literal starts a private key, in PEM armour or as bare base64.
    PrivateKey,
    /// The literal starts a URL that holds a password.
    UrlPassword,
}

impl Check {
    /// Whether the text around `literal` is worth running the pattern on.
    pub(crate) fn admits(self, text: &[u8], literal: Range<usize>) -> bool {
        !matches!(self, Check::Token) || token::may_start(text, literal)
    }

    /// Whether there is no secret at `literal` unless an `@` follows within [`AT_SIGN_WITHIN`] bytes.
    pub(crate) fn needs_at_sign(self, literal: &[u8]) -> bool {
        matches!(self, Check::UrlPassword) && !url::has_fields(literal)
    }

    /// Whether masking `secret` leaves nothing of it.
    pub(crate) fn is_whole(self, secret: &[u8]) -> bool {
        !matches!(self, Check::PrivateKey) || private_key::is_whole(secret)
    }

    /// The secret that `matched` stands for, if it is one.
    pub(crate) fn secret(self, text: &[u8], matched: Range<usize>) -> Option<Range<usize>> {
        match self {
            Check::Token => token::whole(text, matched),
            Check::Assignment => assignment::value(text, matched.end),
            Check::Authorization => authorization::credentials(text, matched),
            Check::CurlUser => curl::secret(text, matched.end),
            Check::Jwt => token::jwt(text, matched.start),
            Check::PrivateKey => private_key::block(text, matched.start),
            Check::UrlPassword => url::password(text, matched.start),
        }
    }
}
