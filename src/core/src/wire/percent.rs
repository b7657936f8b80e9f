//! Percent escapes, which each proxy and server on the way may undo once more.

use percent_encoding::percent_decode;

const MAX_DECODINGS: usize = 3;

/// `text`, and then what each further decoding makes of it, while that is something new.
pub fn layers(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let decode =
        |text: &Vec<u8>| Some(percent_decode(text).collect()).filter(|decoded| decoded != text);
    std::iter::successors(Some(text.to_vec()), decode).take(MAX_DECODINGS + 1)
}

/// The last of the [`layers`].
pub fn decode(text: &[u8]) -> Vec<u8> {
    layers(text).last().unwrap_or_default()
}
