//! The way from the top of a document to one of its values.
//!
//! A node knows neither its parent nor its place among its siblings, which keeps parsing cheap. So
//! a path is found by walking past the earlier children of each container on the way.

use super::{Kind, Value};

/// One step from a container to a child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// The member with this decoded key.
    Key(&'a [u8]),
    /// The element at this index.
    Index(usize),
}

/// Finds paths in one document. Each walk resumes where the last one stopped, so any number of
/// values in source order take one pass.
#[derive(Default)]
pub struct PathCursor {
    /// By depth.
    stops: Vec<Stop>,
}

/// An element or member of a container.
#[derive(Clone, Copy, Default)]
struct Stop {
    /// The element's node, or the member's key.
    node: usize,
    earlier_siblings: usize,
}

impl PathCursor {
    /// The way to `target` from the top. A key has the same path as its value.
    pub fn path_to<'a>(&mut self, target: Value<'a>) -> impl Iterator<Item = Step<'a>> {
        let mut container = target.document().root();
        (0..).map_while(move |depth| {
            let (step, child) = self.step(depth, container, target)?;
            container = child;
            Some(step)
        })
    }

    /// The child of `container` that leads to `target`, unless the path has ended.
    fn step<'a>(
        &mut self,
        depth: usize,
        container: Value<'a>,
        target: Value<'a>,
    ) -> Option<(Step<'a>, Value<'a>)> {
        let on_the_way = container.nodes().start + 1..=target.nodes().start;
        if on_the_way.is_empty() {
            return None;
        }
        if self.stops.len() == depth {
            self.stops.push(Stop::default());
        }
        let stop = self.stops.get_mut(depth)?;
        if !on_the_way.contains(&stop.node) {
            *stop = Stop {
                node: *on_the_way.start(),
                earlier_siblings: 0,
            };
        }
        let (document, has_keys) = (container.document(), container.kind() == Kind::Object);
        let child = loop {
            let child = document.value(stop.node + usize::from(has_keys))?;
            if target.nodes().start < child.nodes().end {
                break child;
            }
            stop.node = child.nodes().end;
            stop.earlier_siblings += 1;
        };
        let step = if has_keys {
            Step::Key(document.value(stop.node)?.text()?)
        } else {
            Step::Index(stop.earlier_siblings)
        };
        Some((step, child))
    }
}
