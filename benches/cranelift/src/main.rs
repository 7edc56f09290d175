//! Times ten kernels in Cranelift and in Riffle, with and without `quick`: from the first builder call to code that can
//! be called, and then for each row. It compares their results first.
//!
//! It prints a table in Markdown, and with `--chart FILE` also draws it.

mod batch;
mod kernels;
mod report;
mod with_cranelift;
mod with_riffle;

use std::any::Any;
use std::time::Instant;

use riffle::{Compiler, Jit};

use crate::batch::{Batch, ROWS};
use crate::kernels::{Entry, Kernel};
use crate::report::{Row, Times};
use crate::with_cranelift::Cranelift;

/// The compilers take turns this often, each for so many repeats, so that all meet the machine's quiet moments.
const TURNS: usize = 30;
const REPEATS: usize = 20;
const CHECKED_ROWS: [usize; 6] = [0, 1, 7, 100, ROWS - 1, ROWS];

/// Gives a kernel's code, and what keeps it loaded.
type Compile = Box<dyn FnMut(&Kernel) -> (Entry, Box<dyn Any>)>;

fn erased<T: Any>(mut compile: impl FnMut(&Kernel) -> (Entry, T) + 'static) -> Compile {
    Box::new(move |kernel| {
        let (entry, owner) = compile(kernel);
        (entry, Box::new(owner))
    })
}

/// The least of several times, which others' work on the machine can only lengthen. Dropping the result is not timed.
fn least_seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let _result = work();
        start.elapsed().as_secs_f64()
    };
    (0..REPEATS).map(time).fold(f64::INFINITY, f64::min)
}

fn measure(kernel: &Kernel, compilers: &mut [Compile; 3]) -> Row {
    let code = compilers.each_mut().map(|compile| compile(kernel));
    for rows in CHECKED_ROWS {
        let [expected, quick, full] = code.each_ref().map(|&(entry, _)| {
            let mut batch = Batch::new(kernel);
            // SAFETY: `code` holds this kernel's.
            (unsafe { batch.bind(entry, rows) })();
            batch.results()
        });
        assert!(quick == expected && full == expected, "the results of {} differ on {rows} rows", kernel.name);
    }
    let (mut batch, mut times) = (Batch::new(kernel), [Times { compile: f64::INFINITY, row: f64::INFINITY }; 3]);
    for _ in 0..TURNS {
        for ((compile, &(entry, _)), times) in compilers.iter_mut().zip(&code).zip(&mut times) {
            times.compile = times.compile.min(least_seconds(|| compile(kernel)));
            // SAFETY: as above.
            times.row = times.row.min(least_seconds(unsafe { batch.bind(entry, ROWS) }) / ROWS as f64);
        }
    }
    Row { name: kernel.name, times }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let chart = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => None,
        [flag, path] if flag == "--chart" => Some(path.clone()),
        _ => return Err("the only option is `--chart FILE`".into()),
    };
    let mut cranelift = Cranelift::new();
    let [quick, full] = [true, false].map(|quick| {
        let jit = Jit::with_compiler(Compiler::new().quick(quick));
        erased(move |kernel| with_riffle::compile(&jit, kernel))
    });
    let mut compilers = [erased(move |kernel| cranelift.compile(kernel)), quick, full];
    let mut rows: Vec<Row> = kernels::all().iter().map(|kernel| measure(kernel, &mut compilers)).collect();
    rows.push(Row::mean(&rows));
    print!("{}", report::table(&rows));
    if let Some(path) = chart {
        std::fs::write(path, report::chart(&rows))?;
    }
    Ok(())
}
