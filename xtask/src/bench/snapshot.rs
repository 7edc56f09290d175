//! Compares each kernel's estimated cycles with those in `benches/cycles.snap`, so that no change moves them unseen.
//!
//! The same tools always give the same figures. Another release of LLVM has another front end and another model of the
//! core, so the snapshot names its release, and any other is an error.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use riffle_pipeline::tools::Tool;

use super::kernel::Kernel;
use super::toolchain::{Compiler, Toolchain};
use super::{LONG, cycles, for_each, trace};
use crate::Result;
use crate::process::root;
use crate::tools::major_version;

const SNAPSHOT: &str = "benches/cycles.snap";
const BLESS: &str = "cargo xtask kernels --bless";
/// The long run, and one short run, in which set-up and remainders count.
const SIZES: [u32; 2] = [LONG, 19];
/// Room for another build of the C library, whose routines some kernels call.
const TOLERANCE: f64 = 0.01;

/// The cycles at each size, by the kernel's path below `benches`.
type Table = BTreeMap<String, Vec<u64>>;

pub fn test(toolchain: &Toolchain, kernels: &[Kernel], bless: bool) -> Result {
    let (rows, failures) = for_each(kernels, |kernel, folder| measure(toolchain, kernel, folder));
    println!("{} of {} kernels give right results", rows.len(), kernels.len());
    failures?;
    let (path, heading, table) = (root().join(SNAPSHOT), heading(toolchain)?, Table::from_iter(rows));
    if bless {
        println!("writing {SNAPSHOT}");
        return Ok(fs::write(path, print(&heading, &table))?);
    }
    let text = fs::read_to_string(path).map_err(|error| format!("{SNAPSHOT}: {error}"))?;
    compare(&text, &heading, &table)?;
    println!("their estimated cycles match {SNAPSHOT}");
    Ok(())
}

/// Fails if the kernel's results are wrong.
fn measure(toolchain: &Toolchain, kernel: &Kernel, folder: &Path) -> Result<(String, Vec<u64>)> {
    let program = toolchain.link(kernel, &toolchain.compile(Compiler::Riffle, kernel, folder)?)?;
    toolchain.check(&program)?;
    let mut figures = Vec::new();
    for trace in trace::record(&program, &kernel.name, &SIZES)? {
        figures.push(cycles::of_call(&trace, &kernel.calls[0], &toolchain.cpu)?.round() as u64);
    }
    let label = kernel.path.strip_prefix(root().join("benches").canonicalize()?)?.with_extension("");
    Ok((label.display().to_string(), figures))
}

fn heading(toolchain: &Toolchain) -> Result<String> {
    let (clang, mca) = (major_version(&Tool::Clang.find()?)?, major_version(&Tool::Llvm("llvm-mca").find()?)?);
    Ok(format!("Estimated cycles on {} at n = {SIZES:?}, with clang {clang} and llvm-mca {mca}", toolchain.cpu))
}

fn print(heading: &str, table: &Table) -> String {
    let mut text = format!("{heading}\n");
    for (label, figures) in table {
        text += &format!("{label:52}");
        text.extend(figures.iter().map(|figure| format!(" {figure:8}")));
        text.push('\n');
    }
    text
}

fn parse(rows: &str) -> Result<Table> {
    let row = |line: &str| {
        let mut words = line.split_whitespace();
        let label = words.next().unwrap_or_default().to_owned();
        let figures: std::result::Result<_, _> = words.map(str::parse).collect();
        Ok((label, figures.map_err(|error| format!("{SNAPSHOT}: `{line}`: {error}"))?))
    };
    rows.lines().map(row).collect()
}

/// A gain fails as a loss does: otherwise it could later be lost unseen.
fn compare(snapshot: &str, heading: &str, table: &Table) -> Result {
    let (old_heading, rows) = snapshot.split_once('\n').unwrap_or_default();
    if old_heading != heading {
        return Err(format!(
            "{SNAPSHOT} holds\n  {old_heading}\nbut this run gives\n  {heading}\n\
             Install the snapshot's tools, or move it to these with `{BLESS}`"
        )
        .into());
    }
    let old_table = parse(rows)?;
    let is_close = |(&old, &new): (&u64, &u64)| old.abs_diff(new) as f64 <= old as f64 * TOLERANCE;
    let mut changes = String::new();
    for label in old_table.keys().chain(table.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [&old_table, table].map(|table| table.get(label).map_or(&[][..], Vec::as_slice));
        if old.len() != new.len() || !old.iter().zip(new).all(is_close) {
            changes += &format!("  {label}: {old:?} -> {new:?}\n");
        }
    }
    if changes.is_empty() {
        return Ok(());
    }
    Err(format!("cycles at n = {SIZES:?} differ from {SNAPSHOT}:\n{changes}If that is meant, run `{BLESS}`").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_a_gain_another_kernel_and_other_tools_all_fail() {
        let table = |label: &str, figures: [u64; 2]| Table::from([(label.into(), figures.into())]);
        let snapshot = print("LLVM 22", &table("loop/sum", [1000, 20]));
        let outcome = |heading, table| compare(&snapshot, heading, &table).map_err(|error| error.to_string());
        assert_eq!(outcome("LLVM 22", table("loop/sum", [1005, 20])), Ok(()));
        for figures in [[1020, 20], [980, 20], [1000, 21]] {
            let error = outcome("LLVM 22", table("loop/sum", figures)).unwrap_err();
            assert!(error.contains(&format!("loop/sum: [1000, 20] -> {figures:?}")), "{error}");
        }
        let error = outcome("LLVM 22", table("loop/new", [1000, 20])).unwrap_err();
        assert!(error.contains("loop/new: [] ->") && error.contains("loop/sum: [1000, 20] -> []"), "{error}");
        assert!(outcome("LLVM 23", table("loop/sum", [1000, 20])).unwrap_err().contains("LLVM 22"));
    }
}
