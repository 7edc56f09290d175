//! Records the instructions that a kernel executes under QEMU.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::tools::{self, Tool};

use super::driver::END_OF_CALL;
use crate::Result;
use crate::process::output;

/// One executed instruction.
#[derive(Clone)]
pub struct Step {
    pub address: u64,
    pub text: String,
}

struct Section {
    name: String,
    address: u64,
    offset: u64,
    size: u64,
}

/// The executable sections of an ELF file.
fn code_sections(file: &Path) -> Result<Vec<Section>> {
    let table = output(Tool::Llvm("llvm-readelf").command()?.arg("--sections").arg(file))?;
    let section = |line: &str| {
        let fields: Vec<&str> = line.split_once(']')?.1.split_whitespace().collect();
        let number = |index: usize| u64::from_str_radix(fields[index], 16).ok();
        fields.get(6).filter(|flags| flags.contains('X'))?;
        Some(Section { name: fields[0].into(), address: number(2)?, offset: number(3)?, size: number(4)? })
    };
    Ok(table.lines().filter_map(section).collect())
}

/// The bytes of code in an object file.
pub fn code_size(object: &Path) -> Result<u64> {
    Ok(code_sections(object)?.iter().map(|section| section.size).sum())
}

/// One trace of `function` and its callees for each size.
pub fn record(program: &Path, function: &str, sizes: &[u32]) -> Result<Vec<Vec<Step>>> {
    let symbols = output(Tool::Llvm("llvm-nm").command()?.arg(program))?;
    let address_of = |name: &str| {
        let line = symbols.lines().find(|line| line.split(' ').nth(2) == Some(name));
        line.and_then(|line| u64::from_str_radix(line.split(' ').next()?, 16).ok())
            .ok_or(format!("`{name}` is missing"))
    };
    let (first, last) = (address_of(function)?, address_of(END_OF_CALL)?);
    let text = code_sections(program)?.into_iter().find(|section| section.name == ".text").ok_or("no .text section")?;
    let image = fs::read(program)?;
    let (base, code) = (text.address, &image[text.offset as usize..][..text.size as usize]);

    let log = program.with_extension("log");
    let is_recent = output(Tool::Qemu(Aarch64).command()?.arg("-h"))?.contains("-one-insn-per-tb");
    let mut qemu = Tool::Qemu(Aarch64).command()?;
    qemu.args([
        if is_recent { "-one-insn-per-tb" } else { "-singlestep" },
        "-cpu",
        "max,sve=off",
        "-d",
        "exec,nochain",
    ]);
    qemu.args(["-dfilter", &format!("{base:#x}+{:#x}", code.len()), "-D"]).args([&log, program]);
    output(qemu.args(sizes.iter().map(u32::to_string)))?;

    let log = fs::read_to_string(log)?;
    let mut addresses = log.lines().filter_map(|line| u64::from_str_radix(line.split('/').nth(1)?, 16).ok());
    let mut call = || addresses.by_ref().skip_while(|&at| at != first).take_while(|&at| at != last).collect::<Vec<_>>();
    let calls: Vec<Vec<u64>> = sizes.iter().map(|_| call()).collect();
    if calls.iter().any(Vec::is_empty) {
        return Err("QEMU's log holds no call of the kernel".into());
    }
    let texts = disassemble(calls.iter().flatten().copied().collect(), base, code)?;
    let steps =
        |call: Vec<u64>| call.into_iter().map(|address| Step { address, text: texts[&address].clone() }).collect();
    Ok(calls.into_iter().map(steps).collect())
}

fn disassemble(addresses: BTreeSet<u64>, base: u64, code: &[u8]) -> Result<HashMap<u64, String>> {
    let bytes = addresses.iter().flat_map(|address| &code[(address - base) as usize..][..4]);
    let input: String = bytes.map(|byte| format!("{byte:#x} ")).collect();
    let mut tool = Tool::Llvm("llvm-mc").command()?;
    let listing = tools::output(tool.args(["--disassemble", "-triple=aarch64", "-mattr=+all"]), input.as_bytes())?;
    let listing = String::from_utf8(listing)?;
    let lines = listing.lines().filter_map(|line| line.split("//").next()).map(str::trim);
    let lines: Vec<String> =
        lines.filter(|line| !line.is_empty() && !line.starts_with('.')).map(|line| line.replace('\t', " ")).collect();
    if lines.len() != addresses.len() {
        return Err("llvm-mc does not know an instruction that was executed".into());
    }
    Ok(addresses.into_iter().zip(lines).collect())
}
