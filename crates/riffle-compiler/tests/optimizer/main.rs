//! What C programs rely on the optimizer to find out, with clang as the measure.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::tools::{self, Tool};

/// Riffle's driver, then clang's.
fn compilers() -> [Command; 2] {
    let mut riffle = Command::new(env!("CARGO_BIN_EXE_riffle"));
    riffle.arg("cc");
    [riffle, Tool::Clang.command().unwrap()].map(|mut compiler| {
        compiler.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/optimizer"));
        compiler.args(["--target=aarch64-linux-gnu", "-O2", "-w"]);
        compiler
    })
}

fn output(command: &mut Command) -> String {
    String::from_utf8(tools::output(command, &[]).unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

#[test]
fn fortify_catches_every_overflow_that_clang_does() {
    let folder = tempfile::tempdir().unwrap();
    for (level, fewest) in [("-D_FORTIFY_SOURCE=2", 40), ("-D_FORTIFY_SOURCE=3", 71)] {
        let [ours, theirs] = compilers().map(|mut compiler| {
            let program = folder.path().join("program");
            output(compiler.args([level, "-static", "-fuse-ld=lld", "fortify.c", "-o"]).arg(&program));
            output(&mut tools::runner(Aarch64, &program, None).unwrap())
                .lines()
                .map(String::from)
                .collect::<BTreeSet<_>>()
        });
        assert!(ours.len() >= fewest && ours.iter().all(|line| line.starts_with("caught")), "{level}: {ours:?}");
        assert!(ours.is_superset(&theirs), "{level}: only clang {:?}", theirs.difference(&ours));
    }
}

#[test]
fn assertions_that_hold_leave_no_call() {
    for mut compiler in compilers() {
        let assembly = output(compiler.args(["-S", "assertions.c", "-o", "-"]));
        assert!(assembly.contains("all_cases:") && !assembly.contains("failed"), "{assembly}");
    }
}
