//! Stands for `debugger` on a host where GDB's interface is not offered.

#[derive(Debug)]
pub enum Registration {}

impl Registration {
    pub fn new(_image: &super::Image) -> Result<Registration, String> {
        Err("code is registered with GDB only on Linux".into())
    }
}
