//! Compile time, from IR text to an object at `-O3` on one thread, beside clang on the same text.
//!
//! A time is the least of several runs, less the least for an empty module, so that no start-up counts.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use riffle::internal::tools;

use super::kernel::Kernel;
use super::toolchain::Toolchain;
use super::{geometric_mean, progress};
use crate::Result;
use crate::process::output;

const RUNS: usize = 5;
/// Less than this is lost in the noise of starting a process.
const LEAST_SECONDS: f64 = 1e-4;

fn least_seconds(command: &mut Command) -> Result<f64> {
    (0..RUNS).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        output(command)?;
        Ok(least.min(start.elapsed().as_secs_f64()))
    })
}

/// Riffle's seconds and clang's.
fn seconds(toolchain: &Toolchain, ir: &Path) -> Result<[f64; 2]> {
    let object = ir.with_extension("o");
    let mut clang = tools::clang()?;
    clang.args([&toolchain.cpu_flag(), "-O3", "-w", "-c"]).arg(ir).arg("-o").arg(&object);
    Ok([least_seconds(&mut toolchain.riffle_command(ir, &object))?, least_seconds(&mut clang)?])
}

pub fn report(toolchain: &Toolchain, files: &[Kernel]) -> Result {
    let folder = toolchain.folder.path();
    let empty = folder.join("empty.ll");
    fs::write(&empty, format!("target triple = \"{}\"\n", tools::HOST_TRIPLE))?;
    let start_up = seconds(toolchain, &empty)?;
    let bar = progress(files.len());
    let mut rows = Vec::new();
    for file in files {
        bar.set_message(file.label());
        let ir = toolchain.emit_ir(file, folder).map_err(|error| format!("{}: {error}", file.label()))?;
        let total = seconds(toolchain, &ir)?;
        rows.push((file, [0, 1].map(|index| (total[index] - start_up[index]).max(LEAST_SECONDS))));
        bar.inc(1);
    }
    bar.finish_and_clear();
    println!("{:40}{:>11}{:>11}{:>9}", "file", "Riffle ms", "clang ms", "times");
    for (file, [riffle, clang]) in &rows {
        println!("{:40}{:11.2}{:11.2}{:9.1}", file.label(), riffle * 1e3, clang * 1e3, clang / riffle);
    }
    for (kind, are_programs) in [("kernels", false), ("programs", true)] {
        let times: Vec<[f64; 2]> =
            rows.iter().filter(|row| row.0.calls.is_empty() == are_programs).map(|row| row.1).collect();
        if !times.is_empty() {
            let [riffle, clang] = [0, 1].map(|index| times.iter().map(|time| time[index]).sum::<f64>());
            let mean = geometric_mean(times.iter().map(|[riffle, clang]| clang / riffle));
            println!("{kind}: {:.1} times faster than clang in all, {mean:.1} by geometric mean", clang / riffle);
        }
    }
    Ok(())
}
