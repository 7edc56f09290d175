//! What a job may ask of LLVM's optimizer or back end that Riffle does not do. None of it may be lost in silence.

use riffle::{Emit, Error};
use riffle_ir::Module;
use riffle_pipeline::Settings;

use super::arguments::Arguments;
use super::jobs::Job;

/// The starts of flags of `clang -cc1` that are spelled as the user spells them.
///
/// Some also leave an attribute on each function, which Riffle refuses anyway. But a build tries a flag on a file
/// without functions, and then relies on the answer.
const UNMET: &[&str] = &[
    "-faarch64-jump-table-hardening",
    "-fbasic-block-",
    "-fcoverage-mapping",
    "-fembed-bitcode",
    "-fexperimental-call-graph-section",
    "-fexperimental-relative-c++-abi-vtables",
    "-fexperimental-sanitize-metadata",
    "-fforce-dwarf-frame",
    "-finstrument-function",
    "-fjmc",
    "-fmemory-profile",
    "-fno-unique-section-names",
    "-fno-use-init-array",
    "-fno-zero-initialized-in-bss",
    "-fpass-plugin",
    "-fpatchable-function-entry",
    "-fprofile-arcs",
    "-fpseudo-probe-for-profiling",
    "-fptrauth",
    "-fsanitize=",
    "-fsanitize-coverage",
    "-fseparate-named-sections",
    "-fsplit-stack",
    "-fstack-size-section",
    "-ftest-coverage",
    "-fthinlto-index",
    "-ftrap-function",
    "-fxray-instrument",
    "-fzero-call-used-regs",
    "-gcodeview",
    "-gdwarf64",
    "-mcmodel=large",
    "-mspeculative-load-hardening",
    "-mstack-alignment",
    "-mstack-protector-guard=sysreg",
    "-mtls-size",
    "-pg",
];

/// The starts of those that clang's driver has renamed, and the user's flag for each.
const UNMET_RENAMED: &[(&str, &str)] = &[
    ("+execute-only", "-mexecute-only"),
    ("-coverage-", "--coverage"),
    ("-emit-llvm", "-emit-llvm"),
    ("-exception-model=sjlj", "-fsjlj-exceptions"),
    ("-fprofile-instrument=", "-fprofile-generate"),
    ("-no-implicit-float", "-mno-implicit-float"),
    ("-record-command-line", "-frecord-command-line"),
    ("-split-dwarf-", "-gsplit-dwarf"),
    ("-stack-usage-file", "-fstack-usage"),
];

pub fn check_job(job: &Job, arguments: &Arguments) -> Result<(), Error> {
    for word in job.words() {
        if UNMET.iter().any(|start| word.starts_with(start)) {
            return Err(cannot_honour(word));
        }
        if let Some((_, flag)) = UNMET_RENAMED.iter().find(|(start, _)| word.starts_with(start)) {
            return Err(cannot_honour(flag));
        }
    }
    // The `-mllvm` options that the driver adds by itself only tune LLVM's passes.
    if let Some(flag) = ["-mllvm", "-gen-cdb-fragment-path"].into_iter().find(|flag| arguments.has(flag)) {
        return Err(cannot_honour(flag));
    }
    if job.value("-opt-record-format").is_some_and(|format| format != "yaml") {
        return Err(Error::new("Riffle writes optimization records only as YAML"));
    }
    // The pipeline is the judge of triples, cores and features, so it is asked about a function with nothing in it.
    let triple = job.value("-triple").map(|triple| triple.to_string_lossy().into_owned());
    let core = job.value("-target-cpu").unwrap_or_default().display();
    let text = format!("define void @f() \"target-cpu\"=\"{core}\" {{ ret void }}");
    let settings = Settings { triple, features: job.features(), level: 0, ..Settings::default() };
    settings.compile(&text, Emit::Ir).map(drop).map_err(|error| error.at(0))
}

/// Old versions of Android emulate thread-local storage by default, which matters only to a file that has some.
pub fn check_module(job: &Job, module: &Module) -> Result<(), Error> {
    match module.cx.globals.values().find(|global| global.thread_local.is_some()) {
        Some(global) if job.has("-femulated-tls") => Err(cannot_honour("-femulated-tls").at(global.line)),
        _ => Ok(()),
    }
}

fn cannot_honour(flag: &str) -> Error {
    Error::new(format!("Riffle cannot honour `{flag}`"))
}
