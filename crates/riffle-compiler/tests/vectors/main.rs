//! Random vector functions, compiled by the back end alone, run, and compared with the interpreter.
//!
//! `VECTOR_SEEDS=1000..9000` runs other functions than the usual few.

mod generate;

use std::ops::Range;

use riffle_check::{Checker, Rig, Verdict};
use riffle_pipeline::Settings;

const FUNCTIONS_PER_MODULE: usize = 250;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("VECTOR_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").expect("VECTOR_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

fn agrees_with_the_interpreter(cpu: &str, usual: Range<u64>) {
    let settings = Settings { cpu: Some(cpu.into()), threads: 1, ..Settings::default() };
    let rig = Rig::new(settings.architecture().unwrap()).unwrap();
    let checker = Checker { settings: &settings, inputs: 4, seed: 1, rig: Some(&rig) };
    let functions: Vec<String> = seeds(usual).map(generate::function).collect();
    let (mut faults, mut exercised) = (Vec::new(), 0);
    for functions in functions.chunks(FUNCTIONS_PER_MODULE) {
        let text = functions.concat();
        // Kept for `riffle check`, should the compiler stop before any verdict.
        std::fs::write(format!("{}/vectors-{cpu}.ll", env!("CARGO_TARGET_TMPDIR")), &text).unwrap();
        let verdicts = checker.check_passes(&text, |_, _| Ok(())).unwrap_or_else(|error| panic!("{error}"));
        for (function, (_, verdict)) in functions.iter().zip(verdicts) {
            match verdict {
                Verdict::Agrees { .. } => exercised += 1,
                Verdict::NotExercised(_) => {}
                Verdict::Differs { .. } => faults.push(format!("{function}{verdict}\n")),
            }
        }
    }
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "{} functions are wrong on {cpu}:\n{}", faults.len(), faults.join("\n"));
    assert!(exercised * 10 > functions.len() * 9, "only {exercised} functions ran");
}

#[test]
fn baseline() {
    agrees_with_the_interpreter("generic", 0..250);
}

#[test]
fn with_extensions() {
    agrees_with_the_interpreter("neoverse-v2", 250..500);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "x86-64 code runs only on Linux")]
fn on_x86() {
    agrees_with_the_interpreter("x86-64-v3", 0..500);
}
