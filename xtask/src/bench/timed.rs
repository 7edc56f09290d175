//! Times kernels on this machine, beside clang and GCC. docs/performance.md describes the method.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use riffle_pipeline::tools::{self, Tool};

use super::kernel::Kernel;
use super::speed::median;
use super::toolchain::{Compiler, Stage, Toolchain};
use super::{SIZES, driver, for_each, geometric_mean, progress, trace, vectorized_loops};
use crate::Result;
use crate::process::output;

/// How often each layout's program is run.
const RUNS: usize = 2;
/// A kernel that takes more than this share of clang's time is counted as a loss.
const LOSS: f64 = 1.2;
/// A predicted gain within this share of the timed one is good.
const PREDICTION_TOLERANCE: f64 = 0.3;
/// The builds that take turns, before GCC's.
const BUILDS: [Compiler; 3] = [Compiler::Riffle, Compiler::Clang, Compiler::Scalar];

/// Times the builds in turn, and prints a line for each size in its arguments, with each build's nanoseconds for a call.
///
/// Two more lines follow, for predictions. Those are of a loop's steady state in the first-level cache, so they are
/// compared with the time that a size adds to a quarter of it. The size is the largest power of two up to 1024 whose buffers
/// fit, and both batches have as many calls. That leaves out the call, the set-up, the remainder, and the filling and
/// draining of the pipeline.
///
/// A sample is a batch of calls on separate buffers that fit the first-level cache together. Before each, the buffers
/// are filled from one of many images, so no kernel sees its own output and no pattern of branches can be learnt.
///
/// Another thread on the same core takes up to half of its issue slots, which slows some code and not other code. So a
/// run of `nop`s is timed on either side of each sample, and the samples whose `nop`s were quickest are kept. Rounds go
/// on until all of those had the core to themselves, or patience runs out.
const STOPWATCH: &str = r#"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CACHE = 24 << 10, MOST_CALLS = 48, MAX_BUFFERS = 12, ROOM = 1 << 22 };
enum { IMAGES = 24, LEAST_ROUNDS = 15, KEPT = 5, MOST_BUILDS = 4, WARM_UP_NS = 40000, PATIENCE_NS = 250000000 };
enum { MOST_STEADY = 1024, LEAST_STEADY = 64, PROBE_TRIPS = 200, ALONE_PERCENT = 108 };
extern void *const bench_builds[];
void bench_set_up(long n), bench_batch(void *build, void **buffers, int calls, long n);

static _Alignas(4096) char arena[ROOM];
static void *buffers[MOST_CALLS * MAX_BUFFERS];
static size_t filled, made;

/* The odd number of lines between buffers keeps them from sharing the low bits of their addresses. */
void *bench_buffer(int is_float, int bytes, long count, int bounded, long low, long high) {
    char *data = arena + filled;
    filled += (count * bytes + 63) / 64 * 64 | 64;
    if (filled > ROOM || made == MOST_CALLS * MAX_BUFFERS) abort();
    fill(data, is_float, bytes, count, bounded, low, high);
    return buffers[made++] = data;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long quickest_probe = 1000000000;

static long probe(void) {
    long start = now();
    for (int i = 0; i < PROBE_TRIPS; i++) __asm__ volatile(".rept 58\nnop\n.endr");
    long time = now() - start;
    if (time < quickest_probe) quickest_probe = time;
    return time;
}

/* The least disturbed samples, in the order of their probes. */
struct kept { int count; long probes[KEPT + 1], times[KEPT + 1]; };

static void keep(struct kept *kept, long probe, long time) {
    int at = kept->count;
    for (; at && kept->probes[at - 1] > probe; at--) kept->probes[at] = kept->probes[at - 1], kept->times[at] = kept->times[at - 1];
    kept->probes[at] = probe, kept->times[at] = time;
    kept->count += kept->count < KEPT;
}

static int ascending(const void *a, const void *b) { return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b); }

/* The mean of the quicker ones: interruptions only add time, and the clock's steps are coarse. */
static double usual(struct kept *kept) {
    enum { QUICKER = (KEPT + 1) / 2 };
    qsort(kept->times, KEPT, sizeof *kept->times, ascending);
    double sum = 0;
    for (int i = 0; i < QUICKER; i++) sum += kept->times[i];
    return sum / QUICKER;
}

static long sample(void *build, char *image, size_t size, int calls, long n) {
    typedef char chunk __attribute__((vector_size(16)));
    for (size_t at = 0; at < size; at += sizeof(chunk)) *(volatile chunk *)(arena + at) = *(chunk *)(image + at);
    /* The image has pushed some of the buffers out of the cache. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t at = 0; at < size; at += 64) *(volatile char *)(arena + at) = *(volatile char *)(arena + at);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    long start = now();
    bench_batch(build, buffers, calls, n);
    return now() - start;
}

static size_t bytes_for(long n) { return filled = made = 0, bench_set_up(n), filled; }

static int calls_for(long n) {
    int calls = bytes_for(n) ? CACHE / filled : MOST_CALLS;
    return calls < 1 ? 1 : calls > MOST_CALLS ? MOST_CALLS : calls;
}

static void race(long n, int calls) {
    int count = 0, order[MOST_BUILDS + 1] = {0};
    size_t size = bytes_for(n) * calls;
    char *images = malloc(size * IMAGES + 1);
    for (int image = 0; image < IMAGES; image++) {
        filled = made = 0;
        for (int call = 0; call < calls; call++) bench_set_up(n);
        memcpy(images + image * size, arena, size);
    }
    while (bench_builds[count]) count++;
    /* The last row times no call, which is the clock's own cost. */
    struct kept samples[MOST_BUILDS + 1][IMAGES] = {0};
    long deadline = now() + PATIENCE_NS;
    for (int round = 0, is_disturbed = 1; round < LEAST_ROUNDS || is_disturbed && now() < deadline; round++) {
        is_disturbed = 0;
        /* A build can be slowed by the one before it, so each round has its own order. */
        for (int turn = 0; turn <= count; turn++) {
            int other = random_bits() % (turn + 1);
            order[turn] = order[other], order[other] = turn;
        }
        for (int turn = 0; turn <= count; turn++) {
            int build = order[turn], batch = build < count ? calls : 0;
            for (long start = now(), image = 0; now() - start < WARM_UP_NS; image++)
                sample(bench_builds[build], images + image % IMAGES * size, size, batch, n);
            for (long image = 0, before = probe(); image < IMAGES; image++) {
                long time = sample(bench_builds[build], images + image * size, size, batch, n), after = probe();
                keep(&samples[build][image], before > after ? before : after, time);
                is_disturbed |= 100 * samples[build][image].probes[KEPT - 1] > ALONE_PERCENT * quickest_probe;
                before = after;
            }
        }
    }
    for (int build = 0; build < count; build++) {
        double total = 0;
        for (int image = 0; image < IMAGES; image++) total += usual(&samples[build][image]) - usual(&samples[count][image]);
        printf("%f ", (total < IMAGES ? IMAGES : total) / IMAGES / calls);
    }
    puts("");
    free(images);
}

int main(int count, char **sizes) {
    for (int i = 1; i < count; i++) race(atol(sizes[i]), calls_for(atol(sizes[i])));
    long steady = MOST_STEADY;
    while (steady > LEAST_STEADY && bytes_for(steady) > CACHE) steady /= 2;
    race(steady / 4, calls_for(steady)), race(steady, calls_for(steady));
}
"#;

/// A kernel's builds, linked in each of their rotations. Where code lands can cost identical builds a third.
struct Entry<'k> {
    kernel: &'k Kernel,
    programs: Vec<PathBuf>,
    /// Riffle's code size over clang's.
    bytes: f64,
    predicted_gain: Option<f64>,
}

/// The ratios are to clang's time.
struct Row<'k> {
    kernel: &'k Kernel,
    /// Riffle's and clang's, for the long run.
    nanoseconds: [f64; 2],
    long: f64,
    short: f64,
    bytes: f64,
    gcc: Option<f64>,
    /// The predicted gain over Riffle's scalar code, over the timed one.
    prediction: Option<f64>,
}

pub fn report(toolchain: &Toolchain, kernels: &[Kernel], with_gcc: bool) -> Result {
    if !tools::is_native(toolchain.architecture) {
        return Err(format!("timing needs a machine that runs {} code; `--check` checks results", toolchain.cpu).into());
    }
    let stopwatch = toolchain.folder.path().join("stopwatch.o");
    toolchain.compile_text(&[driver::RANDOM, STOPWATCH].concat(), &["-O2"], &stopwatch)?;
    let (entries, failures) =
        for_each(kernels, |kernel, folder| enter(toolchain, kernel, folder, &stopwatch, with_gcc));
    // Nothing else runs beside a race.
    let bar = progress(entries.len());
    let rows: Vec<Row> = bar.wrap_iter(entries.iter()).map(race).collect::<Result<_>>()?;
    bar.finish_and_clear();
    print_table(&rows, &toolchain.cpu);
    failures
}

/// Checks Riffle's build of a kernel, and makes the programs that time it.
fn enter<'k>(
    toolchain: &Toolchain,
    kernel: &'k Kernel,
    folder: &Path,
    stopwatch: &Path,
    with_gcc: bool,
) -> Result<Entry<'k>> {
    let (mut objects, mut sizes) = (Vec::new(), Vec::new());
    for compiler in BUILDS.into_iter().chain(with_gcc.then_some(Compiler::Gcc)) {
        let object = toolchain.compile(compiler, kernel, folder)?;
        if compiler == Compiler::Riffle {
            toolchain.check(&toolchain.link(kernel, &object)?)?;
        }
        sizes.push(trace::code_size(&object)? as f64);
        let name = driver::build_name(objects.len());
        let renamed = folder.join(&name);
        let mut rename = Tool::Llvm("llvm-objcopy").command()?;
        rename
            .args([format!("--redefine-sym={}={name}", kernel.name), format!("--keep-global-symbol={}", kernel.name)]);
        output(rename.arg("--set-section-alignment=.text=4096").args([&object, &renamed]))?;
        objects.push(renamed);
    }
    let (timer, kept) = (folder.join("timer.o"), toolchain.folder.path().join(kernel.label()));
    toolchain.compile_text(&driver::timer(kernel, objects.len()), &["-O1"], &timer)?;
    fs::create_dir_all(&kept)?;
    let programs: Vec<PathBuf> = (0..objects.len()).map(|layout| kept.join(layout.to_string())).collect();
    for program in &programs {
        output(tools::linker(toolchain.architecture, program)?.args([&timer, stopwatch]).args(&objects).arg("-lm"))?;
        objects.rotate_left(1);
    }
    Ok(Entry {
        kernel,
        programs,
        bytes: sizes[0] / sizes[1],
        predicted_gain: predicted_gain(toolchain, kernel, folder)?,
    })
}

/// How many times quicker than the scalar loop Riffle expects the vector one to be, if the kernel has just one.
fn predicted_gain(toolchain: &Toolchain, kernel: &Kernel, folder: &Path) -> Result<Option<f64>> {
    let loops =
        if toolchain.stage == Stage::Vector { Vec::new() } else { vectorized_loops(toolchain, kernel, folder)? };
    let [only] = &loops[..] else { return Ok(None) };
    // The scalar plan is weighed first, and a search has none.
    let [scalar, vectors @ ..] = &only.plans[..] else { return Ok(None) };
    Ok(vectors.iter().find(|plan| plan.chosen).map(|plan| f64::from(scalar.cycles * plan.width as f32 / plan.cycles)))
}

fn race<'k>(&Entry { kernel, ref programs, bytes, predicted_gain }: &Entry<'k>) -> Result<Row<'k>> {
    let run = |program: &PathBuf| -> Result<Vec<Vec<f64>>> {
        let printed = output(Command::new(program).args(SIZES.iter().map(u32::to_string)))?;
        Ok(printed
            .lines()
            .map(|line| line.split_whitespace().map(str::parse).collect())
            .collect::<std::result::Result<_, _>>()?)
    };
    let runs: Vec<_> = programs.iter().cycle().take(RUNS * programs.len()).map(run).collect::<Result<_>>()?;
    let over_clang =
        |size: usize, build: usize| median(runs.iter().map(|run| run[size][build] / run[size][1]).collect());
    let steady_gain = |run: &Vec<Vec<f64>>| {
        let [few, many] = [0, 1].map(|size| &run[SIZES.len() + size]);
        // A kernel of a fixed size has nothing to subtract.
        let grows = many[2] > 2.0 * few[2];
        let added = |build: usize| many[build] - if grows { few[build] } else { 0.0 };
        added(2) / added(0)
    };
    Ok(Row {
        kernel,
        nanoseconds: [0, 1].map(|build| median(runs.iter().map(|run| run[0][build]).collect())),
        long: over_clang(0, 0),
        short: geometric_mean((1..SIZES.len()).map(|size| over_clang(size, 0))),
        bytes,
        gcc: (programs.len() > BUILDS.len()).then(|| over_clang(0, BUILDS.len())),
        prediction: predicted_gain.map(|gain| gain / median(runs.iter().map(steady_gain).collect())),
    })
}

fn print_table(rows: &[Row], cpu: &str) {
    let headings = ["ns", "clang", "long", "short", "bytes", "GCC long", "predicted"];
    println!("{:36}{}", "kernel", headings.map(|heading| format!("{heading:>10}")).concat());
    let mut slowest_first: Vec<&Row> = rows.iter().collect();
    slowest_first.sort_by(|a, b| b.long.total_cmp(&a.long));
    for Row { kernel, nanoseconds: [ours, theirs], long, short, bytes, gcc, prediction } in &slowest_first {
        let [gcc, prediction] = [gcc, prediction].map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}")));
        println!(
            "{:36}{ours:10.0}{theirs:10.0}{long:10.2}{short:10.2}{bytes:10.2}{gcc:>10}{prediction:>10}",
            kernel.label()
        );
    }
    let Some(worst) = slowest_first.first() else { return };
    let mean = |rows: &[Row], figure: fn(&Row) -> f64| geometric_mean(rows.iter().map(figure));
    let groups = rows.chunk_by(|a, b| a.kernel.group == b.kernel.group);
    let groups = groups.map(|group| format!("{} {:.2}", group[0].kernel.group, mean(group, |row| row.long)));
    println!("\n{}", groups.collect::<Vec<_>>().join("  "));
    let predictions: Vec<f64> = rows.iter().filter_map(|row| row.prediction).collect();
    let good = predictions.iter().filter(|&ratio| (ratio - 1.0).abs() <= PREDICTION_TOLERANCE).count();
    let (count, percent) = (predictions.len(), PREDICTION_TOLERANCE * 100.0);
    println!("{good} of {count} vectorized loops gain within {percent:.0}% of what was predicted");
    if worst.gcc.is_some() {
        let gcc = || rows.iter().filter_map(|row| row.gcc);
        let (own, best) = (geometric_mean(gcc()), geometric_mean(gcc().map(|ratio| ratio.min(1.0))));
        println!("GCC over clang: {own:.3}; the better of the two for each kernel: {best:.3}");
    }
    println!(
        "{} right; Riffle's time over clang's for {cpu}: long {:.3} (worst {:.2}, {}; {} over {LOSS}), short {:.3}, bytes {:.3}",
        rows.len(),
        mean(rows, |row| row.long),
        worst.long,
        worst.kernel.name,
        rows.iter().filter(|row| row.long > LOSS).count(),
        mean(rows, |row| row.short),
        mean(rows, |row| row.bytes),
    );
}
