//! Compile time and memory, from IR text to an object at `-O3`, beside clang on the same text.
//!
//! The kernels are linked into one module, and each program is a module. A time is the median of several runs, less
//! that for an empty module, so that no start-up counts. A kernel on which clang is unusually slow is left out, as it
//! would decide the total.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use riffle_pipeline::Architecture;
use riffle_pipeline::tools::{self, Tool};
use wait4::Wait4;

use super::kernel::Kernel;
use super::toolchain::Toolchain;
use super::{geometric_mean, progress};
use crate::Result;
use crate::process::output;

const RUNS: usize = 5;
/// Less than this is lost in the noise of starting a process.
const LEAST_SECONDS: f64 = 1e-3;
/// A kernel is left out if clang takes more than this many times its median over the kernels.
const OUTLIER_FACTOR: f64 = 10.0;
const MEBIBYTE: f64 = (1 << 20) as f64;
const KERNELS: &str = "kernels";

#[derive(Clone, Copy)]
struct Usage {
    cpu_seconds: f64,
    wall_seconds: f64,
    peak_mebibytes: f64,
}

impl Usage {
    fn of_one_run(command: &mut Command) -> Result<Usage> {
        let start = Instant::now();
        let ended = command.spawn()?.wait4()?;
        if !ended.status.success() {
            return Err(format!("{command:?} failed: {}", ended.status).into());
        }
        Ok(Usage {
            cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
            wall_seconds: start.elapsed().as_secs_f64(),
            peak_mebibytes: ended.rusage.maxrss as f64 / MEBIBYTE,
        })
    }

    fn median(runs: &[Usage]) -> Usage {
        let median = |figure: fn(&Usage) -> f64| median(runs.iter().map(figure).collect());
        Usage {
            cpu_seconds: median(|run| run.cpu_seconds),
            wall_seconds: median(|run| run.wall_seconds),
            peak_mebibytes: median(|run| run.peak_mebibytes),
        }
    }

    fn without(self, start_up: Usage) -> Usage {
        Usage {
            cpu_seconds: (self.cpu_seconds - start_up.cpu_seconds).max(LEAST_SECONDS),
            wall_seconds: (self.wall_seconds - start_up.wall_seconds).max(LEAST_SECONDS),
            ..self
        }
    }
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn clang_command(toolchain: &Toolchain, ir: &Path) -> Result<Command> {
    let mut clang = tools::clang(toolchain.architecture)?;
    clang.args(toolchain.cpu_flags()).args(["-O3", "-w", "-c"]).arg(ir).arg("-o").arg(ir.with_extension("o"));
    Ok(clang)
}

/// The kernels' IR files, without the outliers, which it names. Clang's start-up counts here: without it the median
/// would be mostly noise.
fn without_outliers(toolchain: &Toolchain, kernels: Vec<(&str, PathBuf)>) -> Result<Vec<PathBuf>> {
    let time = |(_, ir): &(&str, PathBuf)| Ok(Usage::of_one_run(&mut clang_command(toolchain, ir)?)?.cpu_seconds);
    let times = kernels.iter().map(time).collect::<Result<Vec<f64>>>()?;
    let (usual, mut kept) = (median(times.clone()), Vec::new());
    for ((name, ir), seconds) in kernels.into_iter().zip(times) {
        if seconds > OUTLIER_FACTOR * usual {
            println!("{name} is left out: clang takes {seconds:.2} s, {:.0} times its median", seconds / usual);
        } else {
            kept.push(ir);
        }
    }
    Ok(kept)
}

/// What Riffle uses on one thread and on two, and what clang uses. They take turns, so that a busy host slows all.
fn usages(toolchain: &Toolchain, ir: &Path) -> Result<[Usage; 3]> {
    let (object, clang) = (ir.with_extension("o"), clang_command(toolchain, ir)?);
    let [alone, paired] = [1, 2].map(|threads| toolchain.riffle_command(ir, &object, threads));
    let mut runs = [alone, paired, clang].map(|command| (command, Vec::new()));
    for _ in 0..RUNS {
        for (command, usages) in &mut runs {
            usages.push(Usage::of_one_run(command)?);
        }
    }
    Ok(runs.map(|(_, usages)| Usage::median(&usages)))
}

/// Writes each module, and returns its name and path.
fn modules<'k>(toolchain: &Toolchain, files: &'k [Kernel]) -> Result<Vec<(&'k str, PathBuf)>> {
    let (folder, mut modules, mut kernels) = (toolchain.folder.path(), Vec::new(), Vec::new());
    for (index, file) in files.iter().enumerate() {
        if file.is_only_for_arm && toolchain.architecture != Architecture::Aarch64 {
            println!("{} is left out: it is only for AArch64", file.name);
            continue;
        }
        let ir = folder.join(format!("{index}.ll"));
        fs::rename(toolchain.emit_ir(file, folder).map_err(|error| format!("{}: {error}", file.label()))?, &ir)?;
        let list = if file.calls.is_empty() { &mut modules } else { &mut kernels };
        list.push((&file.name[..], ir));
    }
    if !kernels.is_empty() {
        let (kernels, linked) = (without_outliers(toolchain, kernels)?, folder.join("kernels.ll"));
        output(Tool::Llvm("llvm-link").command()?.arg("-S").args(&kernels).arg("-o").arg(&linked))?;
        modules.insert(0, (KERNELS, linked));
    }
    Ok(modules)
}

pub fn report(toolchain: &Toolchain, files: &[Kernel]) -> Result {
    let empty = toolchain.folder.path().join("empty.ll");
    fs::write(&empty, format!("target triple = \"{}\"\n", tools::triple(toolchain.architecture)))?;
    let (start_up, modules) = (usages(toolchain, &empty)?, modules(toolchain, files)?);
    let headings = ["seconds", "clang", "faster", "MiB", "clang", "2 threads"];
    println!("{:16}{}", "module", headings.map(|heading| format!("{heading:>11}")).concat());
    let (bar, mut programs) = (progress(modules.len()), Vec::new());
    for (name, ir) in modules {
        bar.set_message(name.to_owned());
        let total = usages(toolchain, &ir)?;
        let [alone, paired, clang] = [0, 1, 2].map(|index| total[index].without(start_up[index]));
        let (faster, by_threads) = (clang.cpu_seconds / alone.cpu_seconds, alone.wall_seconds / paired.wall_seconds);
        bar.suspend(|| {
            println!(
                "{name:16}{:11.3}{:11.3}{faster:11.1}{:11.0}{:11.0}{by_threads:11.2}",
                alone.cpu_seconds, clang.cpu_seconds, alone.peak_mebibytes, clang.peak_mebibytes
            );
        });
        programs.extend((name != KERNELS).then_some(faster));
        bar.inc(1);
    }
    bar.finish_and_clear();
    if !programs.is_empty() {
        println!("programs: {:.1} times faster than clang by geometric mean", geometric_mean(programs.into_iter()));
    }
    Ok(())
}
