//! `cargo xtask bench`: checks C kernels for right results, and compares them with clang's and GCC's: by estimated
//! cycles for AArch64, and by time for x86-64. docs/performance.md describes the method.

mod chart;
mod cycles;
mod driver;
mod kernel;
mod limit;
mod snapshot;
mod speed;
mod timed;
mod toolchain;
mod trace;

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use riffle_pipeline::Architecture;

use self::kernel::Kernel;
use self::toolchain::{Compiler, Stage, Toolchain};
use self::trace::Step;
use crate::Result;
use crate::process::{cargo, root, run};

/// The size of the long run; then that and the sizes of the short ones.
const LONG: u32 = 1000;
const SIZES: [u32; 4] = [LONG, 7, 19, 37];
/// A predicted loop cost within this share of llvm-mca's is good.
const PREDICTION_TOLERANCE: f64 = 0.25;
const DEFAULT_CPU: &str = "neoverse-n1";

#[derive(clap::Args)]
pub struct Options {
    /// Kernel files or folders [default: benches/kernels]
    paths: Vec<PathBuf>,
    /// The core to compile for: one of Arm's is modelled, and code for one of x86-64 is timed on this machine
    #[arg(long, default_value = DEFAULT_CPU)]
    cpu: String,
    /// How far clang takes the IR that Riffle gets
    #[arg(long, default_value = "raw")]
    stage: Stage,
    /// Only check the results, with a debug build
    #[arg(long, conflicts_with_all = ["speed", "chart"])]
    check: bool,
    /// Measure compile time and memory instead [default paths: benches/kernels and benches/programs]
    #[arg(long, conflicts_with = "chart")]
    speed: bool,
    /// Draw the cycles as an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Leave GCC out even if it is installed
    #[arg(long)]
    no_gcc: bool,
    /// Measure this binary instead of building one
    #[arg(long, value_name = "FILE")]
    riffle: Option<PathBuf>,
}

struct Figures {
    long: f64,
    short: f64,
    executed: f64,
    bytes: f64,
}

struct Row<'k> {
    kernel: &'k Kernel,
    riffle: Figures,
    clang: Figures,
    gcc: Option<Figures>,
    /// The cycles that a remark predicts for the hottest vector loop, over llvm-mca's.
    prediction: Option<f64>,
    /// The fewest cycles in which the core could do the long run.
    limit: f64,
}

impl Row<'_> {
    fn ratio(&self) -> f64 {
        self.riffle.long / self.clang.long
    }

    fn distance(&self) -> f64 {
        self.riffle.long / self.limit
    }

    fn ratios(&self) -> [f64; 4] {
        let (ours, theirs) = (&self.riffle, &self.clang);
        [self.ratio(), ours.short / theirs.short, ours.executed / theirs.executed, ours.bytes / theirs.bytes]
    }
}

pub fn bench(options: Options) -> Result {
    let defaults: &[&str] = if options.speed { &["kernels", "programs"] } else { &["kernels"] };
    let defaults: Vec<PathBuf> = defaults.iter().map(|folder| root().join("benches").join(folder)).collect();
    let kernels = Kernel::find(if options.paths.is_empty() { &defaults } else { &options.paths })?;
    let riffle = options.riffle.map_or_else(|| build_riffle(!options.check), Ok)?;
    let toolchain = Toolchain::new(riffle, options.cpu, options.stage)?;
    if options.check {
        return check(&toolchain, &kernels);
    }
    if options.speed {
        return speed::report(&toolchain, &kernels);
    }
    let with_gcc = !options.no_gcc && toolchain.has_gcc();
    if toolchain.architecture == Architecture::X86_64 {
        return match options.chart {
            Some(_) => Err("the chart shows estimated cycles, which only Arm's cores have".into()),
            None => timed::report(&toolchain, &kernels, with_gcc),
        };
    }
    let (rows, failures) = for_each(&kernels, |kernel, folder| compare(&toolchain, kernel, folder, with_gcc));
    print_table(&rows, &toolchain.cpu);
    if let Some(path) = options.chart {
        let title = format!("Estimated cycles of Riffle's code over clang's, on {}", toolchain.cpu);
        fs::write(&path, chart::draw(&rows, &title)).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    failures
}

/// Checks the results and the cycles of every kernel of the repository, from unoptimised IR.
pub fn test(bless: bool) -> Result {
    let kernels = Kernel::find(&["kernels", "applications", "gaps"].map(|folder| root().join("benches").join(folder)))?;
    let toolchain = Toolchain::new(build_riffle(false)?, DEFAULT_CPU.into(), Stage::Raw)?;
    if !cfg!(target_os = "linux") {
        println!("cycles are not compared with their snapshot: tracing a kernel needs QEMU on Linux");
        return check(&toolchain, &kernels);
    }
    check(&Toolchain::new(toolchain.riffle.clone(), "x86-64-v3".into(), Stage::Raw)?, &kernels)?;
    snapshot::test(&toolchain, &kernels, bless)
}

fn check(toolchain: &Toolchain, kernels: &[Kernel]) -> Result {
    let (right, failures) = for_each(kernels, |kernel, folder| {
        toolchain.check(&toolchain.link(kernel, &toolchain.compile(Compiler::Riffle, kernel, folder)?)?)
    });
    println!("{} of {} kernels give right results", right.len(), kernels.len());
    failures
}

fn build_riffle(optimised: bool) -> Result<PathBuf> {
    run(cargo(["build", "--package", "riffle-compiler"]).args(optimised.then_some("--release")))?;
    let own = std::env::current_exe()?;
    let target = own.ancestors().nth(2).ok_or("xtask is not in a target folder")?;
    Ok(target.join(if optimised { "release" } else { "debug" }).join("riffle"))
}

fn progress(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {eta} {msg}").expect("the template is valid");
    ProgressBar::new(length as u64).with_style(style)
}

/// Works on the kernels in parallel, each in a folder of its own. Returns the results, and an error that lists the rest.
fn for_each<'k, T: Send>(
    kernels: &'k [Kernel],
    work: impl Fn(&'k Kernel, &Path) -> Result<T> + Sync,
) -> (Vec<T>, Result) {
    let bar = progress(kernels.len());
    let attempt = |kernel: &'k Kernel| {
        bar.set_message(kernel.label());
        let result = tempfile::tempdir().map_err(Into::into).and_then(|folder| work(kernel, folder.path()));
        bar.inc(1);
        result.map_err(|error| format!("\n{}: {error}", kernel.label()))
    };
    let results: Vec<_> = kernels.par_iter().map(attempt).collect();
    bar.finish_and_clear();
    let failures: String = results.iter().filter_map(|result| result.as_ref().err().cloned()).collect();
    let outcome = if failures.is_empty() { Ok(()) } else { Err(format!("these kernels failed:{failures}").into()) };
    (results.into_iter().flatten().collect(), outcome)
}

fn compare<'k>(toolchain: &Toolchain, kernel: &'k Kernel, folder: &Path, with_gcc: bool) -> Result<Row<'k>> {
    let measure = |compiler| -> Result<(Figures, Vec<Step>)> {
        let object = toolchain.compile(compiler, kernel, folder)?;
        let program = toolchain.link(kernel, &object)?;
        if compiler == Compiler::Riffle {
            toolchain.check(&program)?;
        }
        let mut traces = trace::record(&program, &kernel.name, &SIZES)?;
        let cycles = traces.iter().map(|trace| cycles::of_call(trace, &kernel.calls[0], &toolchain.cpu));
        let cycles = cycles.collect::<Result<Vec<f64>>>()?;
        let (executed, bytes) = (traces[0].len() as f64, trace::code_size(&object)? as f64);
        let short = geometric_mean(cycles[1..].iter().copied());
        Ok((Figures { long: cycles[0], short, executed, bytes }, traces.swap_remove(0)))
    };
    let (riffle, trace) = measure(Compiler::Riffle)?;
    let prediction =
        if toolchain.stage == Stage::Vector { None } else { prediction(toolchain, kernel, folder, &trace)? };
    let gcc = with_gcc.then(|| measure(Compiler::Gcc)).transpose()?.map(|(figures, _)| figures);
    let limit = limit::of(toolchain, kernel, folder)?;
    Ok(Row { kernel, riffle, clang: measure(Compiler::Clang)?.0, gcc, prediction, limit })
}

/// The remarks on the loops that Riffle vectorizes.
fn vectorized_loops(toolchain: &Toolchain, kernel: &Kernel, folder: &Path) -> Result<Vec<riffle::Remark>> {
    let compiler = riffle::Compiler::new().level(3).cpu(&toolchain.cpu).remarks(true);
    let mut remarks =
        compiler.compile(&fs::read_to_string(toolchain.emit_ir(kernel, folder)?)?, riffle::Emit::Object)?.remarks;
    remarks.retain(|remark| remark.applied && remark.pass == "loop-vectorize");
    Ok(remarks)
}

/// Of several vectorized loops, the one whose size is nearest to that of the hottest is taken to be it.
fn prediction(toolchain: &Toolchain, kernel: &Kernel, folder: &Path, trace: &[Step]) -> Result<Option<f64>> {
    let Some(body) = cycles::hottest_vector_loop(trace) else { return Ok(None) };
    let loops = vectorized_loops(toolchain, kernel, folder)?;
    let plans = loops.iter().flat_map(|remark| &remark.plans);
    let plan = plans.filter(|plan| plan.chosen).min_by_key(|plan| body.len().abs_diff(plan.instructions as usize));
    plan.map(|plan| Ok(f64::from(plan.cycles) / cycles::of_iteration(body, &toolchain.cpu)?)).transpose()
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    (sum / count).exp()
}

fn print_table(rows: &[Row], cpu: &str) {
    let headings = ["cycles", "clang", "long", "short", "executed", "bytes", "distance", "GCC long", "predicted"];
    println!("{:36}{}", "kernel", headings.map(|heading| format!("{heading:>10}")).concat());
    let cell = |ratio: Option<f64>| ratio.map_or(format!("{:>10}", "-"), |ratio| format!("{ratio:10.2}"));
    let gcc_ratio = |row: &Row| row.gcc.as_ref().map(|gcc| gcc.long / row.clang.long);
    let mut furthest_first: Vec<&Row> = rows.iter().collect();
    furthest_first.sort_by(|a, b| b.distance().total_cmp(&a.distance()));
    for row in furthest_first {
        let others = [Some(row.distance()), gcc_ratio(row), row.prediction];
        let cells: String = row.ratios().map(Some).into_iter().chain(others).map(cell).collect();
        println!("{:36}{:10.0}{:10.0}{cells}", row.kernel.label(), row.riffle.long, row.clang.long);
    }
    let Some(worst) = rows.iter().max_by(|a, b| a.ratio().total_cmp(&b.ratio())) else { return };
    let groups = rows.chunk_by(|a, b| a.kernel.group == b.kernel.group);
    let groups =
        groups.map(|group| format!("{} {:.2}", group[0].kernel.group, geometric_mean(group.iter().map(Row::ratio))));
    println!("\n{}", groups.collect::<Vec<_>>().join("  "));
    println!(
        "distance from the core's limit: Riffle {:.2}, clang {:.2}",
        geometric_mean(rows.iter().map(Row::distance)),
        geometric_mean(rows.iter().map(|row| row.clang.long / row.limit))
    );
    let predictions: Vec<f64> = rows.iter().filter_map(|row| row.prediction).collect();
    let good = predictions.iter().filter(|&ratio| (ratio - 1.0).abs() <= PREDICTION_TOLERANCE).count();
    println!(
        "{good} of {} vectorized loops were predicted within {}% of llvm-mca",
        predictions.len(),
        PREDICTION_TOLERANCE * 100.0
    );
    if worst.gcc.is_some() {
        let best = geometric_mean(rows.iter().filter_map(gcc_ratio).map(|ratio| ratio.min(1.0)));
        println!(
            "GCC over clang: {:.3}; the better of the two for each kernel: {best:.3}",
            geometric_mean(rows.iter().filter_map(gcc_ratio))
        );
    }
    let [long, short, executed, bytes] =
        [0, 1, 2, 3].map(|index| geometric_mean(rows.iter().map(|row| row.ratios()[index])));
    println!(
        "{} right; Riffle over clang on {cpu}: long {long:.3} (worst {:.2}, {}), short {short:.3}, executed {executed:.3}, bytes {bytes:.3}",
        rows.len(),
        worst.ratio(),
        worst.kernel.name
    );
}
