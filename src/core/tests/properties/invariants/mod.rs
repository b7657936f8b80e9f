//! What must hold for any bytes at all. The property tests and the fuzz targets both call these.

pub mod drive;
pub mod exchange;
pub mod json;
pub mod names;
pub mod scan;
pub mod sse;
