//! The core's limit for a kernel: the cycles of its busiest pipe for the least work that the kernel needs.
//!
//! That work is measured on a scalar build of the source: the distinct bytes of its buffers that it reads and that it
//! writes, its float arithmetic and its integer multiplies, all packed into whole registers. Other integer work and
//! all latency count for nothing, as they depend on how the kernel is compiled.

use std::path::Path;

use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::tools;

use super::kernel::Kernel;
use super::toolchain::{Compiler, Toolchain};
use super::trace::{self, Step};
use super::{LONG, cycles};
use crate::Result;

const REGISTER_BYTES: usize = 16;
const LOAD: &str = "ld1 { v0.16b }, [x0]";
const STORE: &str = "st1 { v0.16b }, [x0]";
/// It stands for sixteen integer multiplies, which no instruction betters.
const MULTIPLY: &str = "udot v0.4s, v1.16b, v2.16b";

pub fn of(toolchain: &Toolchain, kernel: &Kernel, folder: &Path) -> Result<f64> {
    let program = toolchain.link(kernel, &toolchain.compile(Compiler::Probed, kernel, folder)?)?;
    let report = String::from_utf8(tools::output(tools::runner(Aarch64, &program, None)?.arg(LONG.to_string()), &[])?)?;
    let (read, written) = report.trim().split_once(' ').ok_or("the probes reported nothing")?;
    let trace = trace::record(&program, &kernel.name, &[LONG])?.swap_remove(0);
    // Even a kernel with no such work has to return.
    cycles::of_busiest_pipe(&(least_code(&trace, read.parse()?, written.parse()?) + "ret\n"), &toolchain.cpu)
}

/// The vector instruction that does the work of a scalar one, and the bytes of a register that the work takes.
fn packed(scalar: &str) -> Option<(&'static str, usize)> {
    let (mnemonic, operands) = scalar.split_once(' ')?;
    let forms = match mnemonic {
        "mul" | "madd" | "msub" | "smull" | "smaddl" | "umull" | "umaddl" => return Some((MULTIPLY, 1)),
        "fadd" | "fsub" | "fabd" | "fmul" | "fnmul" | "fmadd" | "fmsub" | "fnmadd" | "fnmsub" => {
            ["fadd v0.4s, v1.4s, v2.4s", "fadd v0.2d, v1.2d, v2.2d"]
        }
        "fdiv" => ["fdiv v0.4s, v1.4s, v2.4s", "fdiv v0.2d, v1.2d, v2.2d"],
        "fsqrt" => ["fsqrt v0.4s, v1.4s", "fsqrt v0.2d, v1.2d"],
        _ => return None,
    };
    match operands.as_bytes().first()? {
        b's' => Some((forms[0], 4)),
        b'd' => Some((forms[1], 8)),
        _ => None,
    }
}

fn least_code(trace: &[Step], read: usize, written: usize) -> String {
    let mut work = std::collections::BTreeMap::from([(LOAD, read), (STORE, written)]);
    for (instruction, bytes) in trace.iter().filter_map(|step| packed(&step.text)) {
        *work.entry(instruction).or_default() += bytes;
    }
    work.iter().map(|(instruction, bytes)| format!("{instruction}\n").repeat(bytes.div_ceil(REGISTER_BYTES))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_packed_into_whole_registers() {
        let step = |text: &str| Step { address: 0, text: text.into() };
        let trace = vec![[step("fmadd s0, s1, s2, s0"), step("add x0, x0, #4"), step("mul w1, w1, w2")]; 5].concat();
        let code = least_code(&trace, 33, 0);
        let count = |start| code.lines().filter(|line| line.starts_with(start)).count();
        assert_eq!((["ld1", "st1", "fadd", "udot"].map(count), code.lines().count()), ([3, 0, 2, 1], 6));
    }
}
