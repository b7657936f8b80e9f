//! One configured filter on one worker.

use std::rc::Rc;
use std::time::Duration;

use mcp_shield_core::{Shield, Worker, config};
use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::ContextType;

use crate::envoy::{Envoy, property};
use crate::stream::Stream;

thread_local! {
    /// Filters that share a VM share its memory, and so its budgets.
    pub static WORKER: Rc<Worker> = Rc::default();
}

#[derive(Default)]
pub struct Plugin {
    shield: Option<Rc<Shield>>,
}

impl Context for Plugin {}

impl RootContext for Plugin {
    fn on_configure(&mut self, _size: usize) -> bool {
        let source = self.get_plugin_configuration().unwrap_or_default();
        let name = property(&["plugin_name"]);
        match config::parse(&source)
            .and_then(|config| Shield::new(&config, &String::from_utf8_lossy(&name)))
        {
            Ok(shield) => {
                WORKER.with(|worker| shield.define_counters(worker, &Envoy));
                self.shield = Some(Rc::new(shield));
                self.set_tick_period(Duration::from_secs(1));
                true
            }
            Err(error) => {
                log::error!(
                    "MCP Shield rejects its configuration: {}",
                    error.to_string().replace(char::is_control, " ")
                );
                false
            }
        }
    }

    fn on_tick(&mut self) {
        WORKER.with(|worker| worker.tick(&Envoy));
    }

    fn create_http_context(&self, _id: u32) -> Option<Box<dyn HttpContext>> {
        Some(Box::new(Stream::new(self.shield.clone())))
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }
}
