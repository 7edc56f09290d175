//! A test for each `tests/files/TOPIC/NAME.ll` of every crate, which says in comments what to do with itself. The
//! runner is here because it needs the command. See docs/testing.md.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Arc, OnceLock};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use riffle::{Compiler, Error};
use riffle_check::{Call, Effects, Rig};
use riffle_interp::Options;
use riffle_pipeline::Architecture::{self, Aarch64, X86_64};
use riffle_pipeline::tools::{self, Tool};

/// For each architecture, made by the first test that needs it.
type SharedRigs = [OnceLock<Result<Rig, Error>>; 2];

/// The levels and cores for which a file's calls are compiled.
fn builds(architecture: Architecture) -> &'static [(u8, &'static str)] {
    match architecture {
        Aarch64 => &[(0, "generic"), (3, "generic"), (3, "neoverse-v2")],
        X86_64 => &[(0, "x86-64-v3"), (3, "x86-64-v3")],
    }
}

/// Keeps a file for AArch64 from being checked and called as x86-64 code too.
const ONLY_ARM: &str = "; only: aarch64";

/// The topics whose tests must show what the code has become, as code that is left alone also gives right results.
const TRANSFORMATIONS: [&str; 4] = ["simplify", "loops", "slp", "shuffles"];

/// A `; riffle ...` line, with the lines that say what it should do.
struct Run<'a> {
    arguments: &'a str,
    fails: bool,
    /// Text that the output must have, in this order.
    expected: Vec<&'a str>,
    rejected: Vec<&'a str>,
}

#[derive(Default)]
struct Directives<'a> {
    runs: Vec<Run<'a>>,
    /// Each call, and what it should do.
    calls: Vec<(&'a str, &'a str)>,
}

/// Whether a comment that is no directive seems meant as one: it starts with a lone word and a colon, or with nearly a
/// keyword. Prose starts with a capital, and rustc writes comments such as `call core::panic`.
fn is_misspelt(comment: &str) -> bool {
    let word = comment.trim_start_matches([';', ' ', '\t']).split([' ', '\t']).next().unwrap_or_default();
    let is_label = word.split_once(':').is_some_and(|(name, rest)| {
        !rest.starts_with(':') && name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-')
    });
    let is_near = |keyword| strsim::damerau_levenshtein(word, keyword) <= 1 && !word.starts_with(char::is_uppercase);
    is_label || ["riffle", "expect", "reject", "error"].into_iter().any(is_near) || comment.contains(") -> ")
}

fn misspelt_directives_are_errors() -> Result<(), Failed> {
    let read = |line: &str| read_directives(&format!("; riffle llc\n{line}")).map(drop);
    let wrong = ["; expcet: add", "; expect add", ";expect: add", "; expect:add", "; expect:", "; Expect: add"];
    for line in wrong.into_iter().chain([";; reject: add", "; CHECK-NOT: add", "; rifle check", "; call f(1) -> 2"]) {
        assert!(read(line).is_err(), "`{line}` is accepted");
    }
    ["; expect: add", "; Riffle rejects this: it is wrong.", "; call core::panic"].into_iter().try_for_each(read)
}

fn read_directives(text: &str) -> Result<Directives<'_>, Failed> {
    let mut found = Directives::default();
    for line in text.lines().map(str::trim).filter(|line| line.starts_with(';')) {
        let (keyword, rest) = line.strip_prefix("; ").and_then(|words| words.split_once(' ')).unwrap_or_default();
        let orphan = || format!("`{line}` follows no `; riffle` line");
        match keyword {
            "riffle" => {
                found.runs.push(Run { arguments: rest, fails: false, expected: Vec::new(), rejected: Vec::new() })
            }
            "expect:" => found.runs.last_mut().ok_or_else(orphan)?.expected.push(rest),
            "reject:" => found.runs.last_mut().ok_or_else(orphan)?.rejected.push(rest),
            "error:" => {
                let run = found.runs.last_mut().ok_or_else(orphan)?;
                run.fails = true;
                run.expected.push(rest);
            }
            "call:" => found.calls.push(rest.rsplit_once(" -> ").ok_or_else(|| format!("`{line}` has no ` -> `"))?),
            _ if line == ONLY_ARM => {}
            _ if is_misspelt(line) => return Err(format!("`{line}` is no directive: see docs/testing.md").into()),
            _ => {}
        }
    }
    if found.runs.is_empty() && found.calls.is_empty() {
        return Err("the file has no `; riffle` or `; call:` line".into());
    }
    Ok(found)
}

fn single_spaced(text: &str) -> String {
    text.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Run<'_> {
    /// Whether it only asks that the code be right.
    fn is_plain_check(&self) -> bool {
        self.arguments.split(' ').next() == Some("check") && self.expected.is_empty()
    }

    /// Returns the output if it belongs in the snapshot, because nothing else is asked of it.
    fn execute(&self, path: &Path) -> Result<Option<String>, Failed> {
        let mut words = shlex::split(self.arguments).ok_or("a quote is not closed")?;
        let subcommand = words.remove(0);
        let mut riffle = Command::new(env!("CARGO_BIN_EXE_riffle"));
        riffle.current_dir(path.parent().unwrap()).arg(&subcommand).arg(path.file_name().unwrap()).args(words);
        let output = riffle.args((subcommand == "llc").then_some("-o=-")).output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let printed = format!("{stderr}{stdout}");
        let failure = |what: String| Err(format!("`riffle {}` {what}:\n{printed}", self.arguments).into());
        if output.status.code() != Some(self.fails.into()) {
            return failure(format!("ended with {}", output.status));
        }
        if stdout.lines().any(|line| line.starts_with("define ")) {
            tools::output(Tool::Llvm("llvm-as").command()?.arg("-disable-output"), stdout.as_bytes())?;
        }
        let flat = single_spaced(&printed);
        let mut rest = &*flat;
        for expected in &self.expected {
            let Some((_, after)) = rest.split_once(&single_spaced(expected)) else {
                return failure(format!("does not print `{expected}` in its turn"));
            };
            rest = after;
        }
        if let Some(rejected) = self.rejected.iter().find(|rejected| flat.contains(&single_spaced(rejected))) {
            return failure(format!("prints `{rejected}`"));
        }
        if subcommand == "check" && self.expected.is_empty() {
            let skipped = stdout.contains(": not exercised");
            return if skipped { failure("leaves a function out".into()) } else { Ok(None) };
        }
        Ok((self.expected.is_empty() && self.rejected.is_empty())
            .then(|| format!("$ riffle {}\n{printed}", self.arguments)))
    }
}

fn compare_snapshot(path: &Path, found: &str) -> Result<(), Failed> {
    let expected = fs::read_to_string(path).unwrap_or_default();
    if expected == found {
        return Ok(());
    }
    if env::var_os("RIFFLE_BLESS").is_some() {
        return Ok(if found.is_empty() { fs::remove_file(path) } else { fs::write(path, found) }?);
    }
    let same = expected.lines().zip(found.lines()).take_while(|(a, b)| a == b).count();
    let [expected, found] =
        [&expected, found].map(|text| text.lines().skip(same).take(12).collect::<Vec<_>>().join("\n"));
    Err(format!(
        "{}:{} has\n{expected}\n\nbut the output has\n{found}\n\nIf that is right, run `cargo xtask test --bless`.",
        path.display(),
        same + 1
    )
    .into())
}

/// Makes each call in the interpreter, and as the machine code of each build.
fn make_calls(text: &str, lines: &[(&str, &str)], architecture: Architecture, rigs: &SharedRigs) -> Result<(), Failed> {
    if lines.is_empty() {
        return Ok(());
    }
    let rig = rigs[architecture as usize].get_or_init(|| Rig::new(architecture)).as_ref()?;
    let module = riffle_text::parse(text)?;
    riffle_ir::verify::verify_module(&module)?;
    let cx = &module.cx;
    let calls: Vec<Call> = lines.iter().map(|(call, _)| Call::parse(call, &module)).collect::<Result<_, _>>()?;
    let judge = |index: usize, place: &str, outcome: Result<Effects, String>| -> Result<(), Failed> {
        let (call, (written, wanted)) = (&calls[index], lines[index]);
        let expected = call.parse_effects(wanted, cx)?;
        let found = outcome.map_err(|cause| format!("{written} {place}: {cause}"))?;
        if found.result.refines(&expected.result, cx[call.function].signature().unwrap().result.ty, &cx.types)
            && found.memory.starts_with(&expected.memory)
        {
            return Ok(());
        }
        Err(format!(
            "{written} {place} gives\n  {}\nnot\n  {wanted}",
            call.show_effects(&found, call.sign_of(written), cx).join(", ")
        )
        .into())
    };
    for (index, call) in calls.iter().enumerate() {
        match call.interpret(cx, &module.functions, Options::default()) {
            // The expected value is written down, so the machine code is still judged.
            Err(stop) if matches!(stop.cause, riffle_interp::Cause::Unsupported(_)) => {}
            outcome => judge(
                index,
                "in the interpreter",
                outcome.map(|(effects, _)| effects).map_err(|stop| stop.to_string()),
            )?,
        }
    }
    for &(level, cpu) in builds(rig.architecture()) {
        let mut compiler = Compiler::new().level(level).cpu(cpu);
        if rig.architecture() == X86_64 {
            compiler = compiler.target(tools::triple(X86_64));
        }
        let object = compiler.object(text)?;
        let emulated = if text.contains("target-features") { None } else { Some(cpu) };
        let outcomes = rig.run(text, &object, emulated, &calls.iter().collect::<Vec<_>>())?;
        for (index, outcome) in outcomes.into_iter().enumerate() {
            judge(index, &format!("at -O{level} for {cpu}"), outcome.map_err(|crash| crash.to_string()))?;
        }
    }
    Ok(())
}

fn test_file(path: &Path, architecture: Architecture, rigs: &SharedRigs) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let Directives { runs, calls } = read_directives(&text)?;
    let outputs: Vec<Option<String>> = runs.iter().map(|run| run.execute(path)).collect::<Result<_, _>>()?;
    let pins_output = outputs.iter().any(Option::is_some) || runs.iter().any(|run| !run.expected.is_empty());
    if !pins_output && TRANSFORMATIONS.iter().any(|topic| path.parent().unwrap().ends_with(topic)) {
        return Err("this test would pass if its transformation stopped happening: give it an `; expect:`".into());
    }
    compare_snapshot(&path.with_extension("snap"), &outputs.into_iter().flatten().collect::<Vec<_>>().join("\n"))?;
    make_calls(&text, &calls, architecture, rigs)
}

/// Repeats the checks and the calls of a file for AArch64 as x86-64 code.
fn test_as_x86(path: &Path, rigs: &SharedRigs) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let Directives { runs, calls } = read_directives(&text)?;
    for run in runs.into_iter().filter(Run::is_plain_check) {
        let arguments = &format!("{} --target {} --cpu x86-64-v3", run.arguments, tools::triple(X86_64));
        Run { arguments, ..run }.execute(path)?;
    }
    make_calls(&text, &calls, X86_64, rigs)
}

/// A file is for x86-64 if its triple or its crate is. Its test, and then its test as x86-64 code, if it has each.
fn trials(path: PathBuf, rigs: &Arc<SharedRigs>) -> Vec<Trial> {
    let text = fs::read_to_string(&path).unwrap();
    let is_x86 = text.contains("target triple = \"x86_64") || path.ancestors().nth(4).unwrap().ends_with("riffle-x86");
    let runs_code =
        read_directives(&text).is_ok_and(|found| !found.calls.is_empty() || found.runs.iter().any(Run::is_plain_check));
    let name = path.strip_prefix(path.ancestors().nth(2).unwrap()).unwrap().with_extension("").display().to_string();
    let for_x86 = |trial: Trial| trial.with_ignored_flag(!tools::RUNNABLE.contains(&X86_64));
    let (own_path, own_rigs, rigs) = (path.clone(), rigs.clone(), rigs.clone());
    if is_x86 {
        return vec![for_x86(Trial::test(format!("x86/{name}"), move || test_file(&path, X86_64, &rigs)))];
    }
    let mut trials = vec![Trial::test(&name, move || test_file(&own_path, Aarch64, &own_rigs))];
    if runs_code && !text.contains(ONLY_ARM) {
        trials.push(for_x86(Trial::test(format!("as-x86/{name}"), move || test_as_x86(&path, &rigs))));
    }
    trials
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn main() -> ExitCode {
    let files = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
        .into_iter()
        .map(|package| package.join("tests/files"))
        .filter(|folder| folder.is_dir())
        .flat_map(|folder| entries(&folder))
        .flat_map(|topic| entries(&topic))
        .filter(|path| path.extension().is_some_and(|extension| extension == "ll"));
    let rigs = Arc::default();
    let own = Trial::test("misspelt_directives_are_errors", misspelt_directives_are_errors);
    libtest_mimic::run(&Arguments::from_args(), files.flat_map(|path| trials(path, &rigs)).chain([own]).collect())
        .exit_code()
}
