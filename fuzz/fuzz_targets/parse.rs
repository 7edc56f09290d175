//! No text may make the parser or the verifier panic, and whatever both accept must survive being printed.

#![no_main]

use riffle_ir::verify::verify_module;
use riffle_ir::{Error, Module};

fn read(text: &str) -> Result<Module, Error> {
    riffle_text::parse(text).and_then(|module| verify_module(&module).map(|()| module))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(module) = read(text) {
        let printed = riffle_text::print_unexpanded(&module);
        if let Err(error) = read(&printed) {
            panic!("{error} in:\n{printed}");
        }
    }
});
