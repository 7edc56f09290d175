//! Checks every form against `llvm-mc`: what Riffle prints must assemble to what Riffle encodes.

use std::collections::BTreeMap;
use std::process::Command;

use super::format::{Operand, View};
use super::*;
use crate::cpu::Features;
use crate::isa::Instruction;
use crate::mir::{Address, AtomicOp, Cond, Extend, Extra, Inst, Order, Reg, RegClass, Shift, Symbol, reg};

/// Operands at and just past the limits of every field.
fn extras() -> Vec<Extra> {
    let mut all = vec![Extra::None, Extra::Symbol(Symbol::Global(0), 0), Extra::Atomic(AtomicOp::Add, Order::Relaxed)];
    let numbers = [-1, 0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 0x71, 255, 4095, 4096, 4097, 0xff00_00ff];
    all.extend(numbers.into_iter().chain([TPIDR_EL0, 0xda10, 0x5555_5555_5555_5555]).map(Extra::Imm));
    all.extend([(Shift::Lsl, 3), (Shift::Lsr, 31), (Shift::Asr, 63), (Shift::Ror, 7)].map(|(s, n)| Extra::Shift(s, n)));
    all.extend(
        [(Extend::Uxtb, 0), (Extend::Sxtw, 4), (Extend::Uxtx, 2), (Extend::Sxth, 5)].map(|(e, n)| Extra::Extend(e, n)),
    );
    all.extend([(0xa5, 0), (0x5a, 8), (3, 16), (0x81, 24), (0xfedc, 48)].map(|(bits, n)| Extra::ShiftedImm(bits, n)));
    all.extend([Extra::OnesImm(0xc3, 8), Extra::OnesImm(0x3c, 16), Extra::Cond(Cond::Le), Extra::Cond(Cond::Hs)]);
    all.extend([(0, 1), (3, 29), (5, 40), (31, 2), (4, 0)].map(|(low, bits)| Extra::Field(low, bits)));
    all.extend([None, Some(31)].map(|value| Extra::CondCompare(Cond::Gt, 9, value)));
    all.extend([0, 1, 2, 3, 5, 7, 8, 15, 16].map(Extra::Lane));
    all.extend([(1, 0), (0, 1), (3, 2), (15, 9)].map(|(to, from)| Extra::Lanes(to, from)));
    all.extend([(0, None), (90, None), (270, None), (180, Some(1)), (90, Some(3))].map(|(r, l)| Extra::Rotate(r, l)));
    all.extend([(Shape::W, 0), (Shape::X, 0), (Shape::W, 32), (Shape::X, 47)].map(|(s, n)| Extra::Gpr(s, n)));
    all.extend([Shape::H, Shape::S, Shape::D].map(Extra::From));
    all.extend([Order::Relaxed, Order::Acquire, Order::Release, Order::AcquireRelease].map(Extra::Order));
    let mut addresses = vec![Address::PostRegister, Address::PreIndex(-16), Address::PreIndex(255)];
    addresses.extend([0, 3, -256, -257, 252, 1008, 4095, 32760].map(Address::Offset));
    addresses.extend([-32, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64].map(Address::PostIndex));
    for extend in [Extend::Uxtx, Extend::Sxtw, Extend::Uxtw] {
        addresses.extend([false, true].map(|scaled| Address::Indexed(extend, scaled)));
    }
    for address in addresses {
        all.extend([Extra::Mem(address), Extra::MemLane(address, 1), Extra::MemLane(address, 7)]);
    }
    all
}

/// The form with distinct registers that obey its constraints. A list has `count` members, and wraps at v31.
fn with_registers(op: Opcode, shape: Shape, extra: Extra, count: u8) -> Option<Inst> {
    let row = table::find(op, shape, &extra)?;
    let (mut defs, mut uses) = (Vec::new(), Vec::new());
    let mut numbers = [19, 5, 14, 27, 9].into_iter();
    let mut fresh = |view: View| {
        let number = numbers.next().unwrap() & !u8::from(view == View::EvenPair);
        Reg::physical(view.of(shape, &extra).kind().class(), number)
    };
    let (gpr, vector) = (View::Is(Shape::X), View::Is(Shape::Q));
    let list: Vec<_> = (0..count).map(|i| reg::v((30 + i) % 32)).collect();
    let mut has_list = false;
    for &operand in row.format.operands {
        match (operand, extra) {
            (Operand::Def(_, view), _) => defs.push(fresh(view)),
            (Operand::LaneDef, _) => defs.push(fresh(vector)),
            (Operand::Use(_, view) | Operand::UseTwice(view), _) => uses.push(fresh(view)),
            (Operand::KeptHalf, _) if !shape.is_full() => {}
            (Operand::Kept | Operand::KeptHalf, _) => uses.push(defs[0]),
            (Operand::ExtendedUse, _) | (Operand::Comparand, Extra::CondCompare(.., None)) => {
                uses.push(fresh(View::Same))
            }
            (Operand::ByElement(_) | Operand::RoundWord | Operand::LaneUse | Operand::SourceLane, _) => {
                uses.push(fresh(vector));
            }
            (Operand::Base, _) => uses.push(fresh(gpr)),
            (Operand::Tables | Operand::Structure(_), _) => {
                has_list = true;
                if op.effects() == Effects::LOAD {
                    defs.extend(&list);
                }
                if op.effects() != Effects::LOAD || matches!(extra, Extra::MemLane(..)) {
                    uses.extend(&list);
                }
            }
            _ => {}
        }
    }
    if let Extra::Mem(address) | Extra::MemLane(address, _) = extra {
        let regs: Vec<_> = (0..address.reg_count()).map(|_| fresh(gpr)).collect();
        defs.extend(address.writes_back().then(|| regs[0]));
        uses.extend(regs);
    }
    (has_list || count == 1).then(|| Inst::new(op, shape, &defs, &uses, extra))
}

fn every_form() -> Vec<Inst> {
    let extras = extras();
    let mut forms = Vec::new();
    for (&op, shape) in Opcode::ALL.iter().flat_map(|op| Shape::ALL.map(|shape| (op, shape))) {
        for &extra in extras.iter().filter(|extra| table::find(op, shape, extra).is_some()) {
            forms
                .extend((1..=4).filter_map(|count| with_registers(op, shape, extra, count)).filter(Inst::is_encodable));
        }
    }
    // Only `add` takes the low bits of an address, and the emitter's tests cover those.
    forms
        .retain(|inst| !matches!((inst.op, inst.extra), (Opcode::Add | Opcode::Sub | Opcode::Adrp, Extra::Symbol(..))));
    forms
}

fn text(inst: &Inst) -> String {
    let mut line = String::new();
    super::print(inst, "#0", &mut line).unwrap();
    line
}

/// The encoding of each line, on a core with exactly these features.
fn assemble(lines: &[String], features: Features) -> Result<Vec<u32>, String> {
    assemble_with(lines, features.names())
}

fn assemble_with(lines: &[String], features: impl Iterator<Item = &'static str>) -> Result<Vec<u32>, String> {
    let source = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&source, lines.join("\n") + "\n").unwrap();
    let features: Vec<_> = features.map(|name| format!("+{name}")).collect();
    let run = |tool: &str| {
        let mut command = Command::new(tool);
        command.args(["-triple=aarch64", "-show-encoding", &format!("-mattr={}", features.join(","))]);
        command.arg(source.path()).output()
    };
    let output = run("llvm-mc-22").or_else(|_| run("llvm-mc")).expect("llvm-mc is needed: run `cargo xtask test`");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).lines().take(60).collect::<Vec<_>>().join("\n"));
    }
    let word = |line: &str| {
        let bytes = line.split_once("encoding: [")?.1.trim_end_matches(']').rsplit(',');
        Some(bytes.fold(0, |word, byte| word << 8 | u32::from_str_radix(&byte[2..], 16).unwrap()))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(word).collect())
}

#[track_caller]
fn assert_assembled_alike(forms: &mut [Inst]) {
    forms.sort_by_key(|inst| inst.features().bits());
    let mut wrong = Vec::new();
    for group in forms.chunk_by(|a, b| a.features() == b.features()) {
        let lines: Vec<_> = group.iter().map(text).collect();
        let words = assemble(&lines, group[0].features()).unwrap_or_else(|errors| panic!("{errors}"));
        assert_eq!(words.len(), group.len());
        for ((inst, line), word) in group.iter().zip(&lines).zip(words) {
            let ours = super::encode(inst).unwrap();
            wrong.extend((ours != word).then(|| format!("{line}: {ours:#010x} should be {word:#010x}")));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong[..wrong.len().min(60)].join("\n"));
}

#[test]
fn every_form_assembles_to_its_encoding_with_only_its_features() {
    let mut forms = every_form();
    assert_assembled_alike(&mut forms);
    let is_tested = |op: Opcode| op.is_pseudo() || op == Opcode::Adrp || forms.iter().any(|inst| inst.op == op);
    assert_eq!(Opcode::ALL.iter().find(|&&op| !is_tested(op)), None);
}

#[test]
fn system_registers_have_the_assemblers_numbers() {
    let x0 = reg::x(0);
    let inst = |op, defs: &[Reg], uses: &[Reg], name: Option<i64>| {
        super::encode(&Inst::new(op, Shape::X, defs, uses, Extra::Imm(name.unwrap()))).unwrap()
    };
    let mut cases = Vec::new();
    for (name, _) in system::READ_ONLY.iter().chain(system::WRITABLE) {
        cases.push((format!("mrs x0, {name}"), inst(Opcode::Mrs, &[x0], &[], system::register(name))));
    }
    for (name, _) in system::WRITABLE {
        cases.push((format!("msr {name}, x0"), inst(Opcode::Msr, &[], &[x0], system::register(name))));
    }
    for &(name, [.., value]) in system::STATE_FIELDS {
        let field = system::state_field(name, value as u128);
        cases.push((format!("msr {name}, #{value}"), inst(Opcode::Msr, &[], &[reg::ZR], field)));
    }
    let (lines, words): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(assemble_with(&lines, ["all"].into_iter()), Ok(words));
}

#[test]
fn every_immediate_assembles_to_its_encoding() {
    let mut forms = Vec::new();
    let mut accepted = |op, shape, extras: &mut dyn Iterator<Item = Extra>| {
        let before = forms.len();
        forms.extend(extras.filter_map(|extra| with_registers(op, shape, extra, 1)).filter(Inst::is_encodable));
        forms.len() - before
    };
    let mut sums = (-1..=4097).chain((2..=4096).map(|high| high << 12)).map(Extra::Imm);
    assert_eq!(accepted(Opcode::Add, Shape::X, &mut sums), 2 * 4096 - 1);
    for (shape, count) in [(Shape::W, 1302), (Shape::X, 5334)] {
        let masks = logical_masks().into_keys().filter(|&mask| imm::replicate(mask, shape.bits()) == mask);
        let mut masks = masks.map(|mask| Extra::Imm((mask >> (64 - shape.bits())) as i64));
        assert_eq!(accepted(Opcode::And, shape, &mut masks), count);
    }
    for (shape, bytes) in [(Shape::B, 1), (Shape::X, 8), (Shape::Q, 16)] {
        let offsets = || (-1100..=4096 * bytes).map(|offset| Extra::Mem(Address::Offset(offset)));
        assert_eq!(accepted(Opcode::Ldr, shape, &mut offsets()), 4096 + 512 - 256 / bytes as usize);
        assert_eq!(accepted(Opcode::Ldp, shape, &mut offsets()), if bytes > 1 { 128 } else { 0 });
    }
    for shape in [Shape::H, Shape::S, Shape::D, Shape::V4S, Shape::V2D] {
        assert_eq!(accepted(Opcode::Fmov, shape, &mut (-1..=256).map(Extra::Imm)), 256);
    }
    for (op, shape) in [(Opcode::Movi, Shape::V4S), (Opcode::Mvni, Shape::V8H)] {
        let mut bytes = (0..=256).flat_map(|byte| (0..=32).map(move |shift| Extra::ShiftedImm(byte, shift)));
        assert_eq!(accepted(op, shape, &mut bytes), 256 * shape.lane_bits() as usize / 8);
    }
    for (op, shape) in [Opcode::Shl, Opcode::Sshr]
        .into_iter()
        .flat_map(|op| [8, 16, 32, 64].map(|bits| (op, Shape::vector(bits, true))))
    {
        assert_eq!(accepted(op, shape, &mut (-1..=65).map(Extra::Imm)), shape.lane_bits() as usize);
    }
    assert_assembled_alike(&mut forms);
}

#[test]
fn constraints_name_the_registers_that_must_agree() {
    for inst in every_form() {
        let constraints = inst.constraints();
        let is_tied = |def: usize, used: usize| constraints.tied.contains(&(def as u8, used as u8));
        for (def, used) in
            (0..inst.defs().len()).flat_map(|def| (inst.defs().len()..inst.regs.len()).map(move |u| (def, u)))
        {
            assert_eq!(inst.regs[def] == inst.regs[used], is_tied(def, used), "{inst:?}");
        }
        for tuple in &constraints.tuples {
            assert_eq!(inst.regs[tuple.start as usize], reg::v(30), "{inst:?}");
            assert_eq!(inst.regs[tuple.end as usize - 1], reg::v((29 + tuple.len() as u8) % 32), "{inst:?}");
        }
        let mut high = inst.clone();
        if let Some(last) = high.regs.last_mut().filter(|reg| reg.class() == RegClass::Vector) {
            *last = reg::v(16);
            assert_eq!(high.is_encodable(), constraints.confined.is_none(), "{inst:?}");
        }
    }
}

/// Each repeated, rotated run of ones, and its field.
fn logical_masks() -> BTreeMap<u64, u32> {
    let mut masks = BTreeMap::new();
    for period in [2u32, 4, 8, 16, 32, 64] {
        for (ones, rotation) in (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation))) {
            let mask = imm::replicate((1 << ones) - 1, period).rotate_right(rotation);
            masks.insert(mask, (period / 64) << 12 | rotation << 6 | (!(2 * period - 1) & 63) | (ones - 1));
        }
    }
    masks
}

#[test]
fn logical_immediates_are_exactly_the_rotated_runs() {
    let masks = logical_masks();
    assert_eq!(masks.len(), 5334);
    for &mask in masks.keys() {
        for value in (0..64).map(|bit| mask ^ 1 << bit).chain([mask]) {
            assert_eq!(imm::logical(value, Shape::X), masks.get(&value).copied(), "{value:#x}");
        }
    }
}

#[test]
fn float_immediates_round_trip() {
    for byte in 0..=255 {
        let value = f64::from_bits(imm::expand_float(byte, 64));
        assert_eq!(imm::expand_float(byte, 32), u64::from((value as f32).to_bits()));
        for width in [16, 32, 64] {
            let bits = imm::expand_float(byte, width);
            assert_eq!((imm::float(bits, width), imm::float(bits + 1, width)), (Some(byte), None));
        }
    }
    assert_eq!((imm::float(0x3c00, 16), imm::float(0, 32)), (Some(0x70), None));
}

/// The 64 bits that a vector immediate repeats.
fn pattern_of((op, shape, extra): (Opcode, Shape, Extra)) -> u64 {
    let lane = match extra {
        Extra::Imm(byte) if op == Opcode::Fmov => imm::expand_float(byte as u8, shape.lane_bits()),
        Extra::Imm(mask) => mask as u64,
        Extra::ShiftedImm(byte, shift) => u64::from(byte) << shift,
        Extra::OnesImm(byte, shift) => u64::from(byte) << shift | ((1 << shift) - 1),
        _ => unreachable!(),
    };
    imm::replicate(if op == Opcode::Mvni { !lane } else { lane }, shape.lane_bits())
}

#[test]
fn every_vector_immediate_is_found() {
    for byte in 0..=255u8 {
        let mask = u64::from_le_bytes(std::array::from_fn(|i| (byte >> i & 1) * 255));
        let mut forms = vec![(Opcode::Movi, Shape::V2D, Extra::Imm(mask as i64))];
        forms.extend([Shape::V4S, Shape::V2D].map(|shape| (Opcode::Fmov, shape, Extra::Imm(byte.into()))));
        for op in [Opcode::Movi, Opcode::Mvni] {
            let shifts = [(8, 0), (16, 0), (16, 8), (32, 0), (32, 8), (32, 16), (32, 24)];
            forms.extend(shifts.map(|(bits, n)| (op, Shape::vector(bits, true), Extra::ShiftedImm(byte.into(), n))));
            forms.extend([8, 16].map(|shift| (op, Shape::V4S, Extra::OnesImm(byte, shift))));
        }
        for pattern in forms.into_iter().map(pattern_of) {
            for near in (0..64).step_by(7).map(|bit| pattern ^ 1 << bit).chain([pattern]) {
                let Some(found) = imm::vector(near, true) else {
                    assert_ne!(near, pattern);
                    continue;
                };
                assert_eq!(pattern_of(found), near);
                assert!(Inst::new(found.0, found.1, &[reg::v(0)], &[], found.2).is_encodable(), "{found:?}");
            }
        }
    }
}

#[test]
fn move_sequences_build_their_value() {
    let chunks = [0u64, 0xffff, 0x1234, 0x00ff, 0x5555, 0xfffe];
    for index in 0..chunks.len().pow(4) {
        let value = (0..4).fold(0, |value, i| value << 16 | chunks[index / chunks.len().pow(i) % chunks.len()]);
        for shape in [Shape::W, Shape::X] {
            let mut built = 0;
            for (op, shape, extra) in imm::move_sequence(value, shape) {
                built = match (op, extra) {
                    (Opcode::Movz, Extra::ShiftedImm(bits, n)) => u64::from(bits) << n,
                    (Opcode::Movn, Extra::ShiftedImm(bits, n)) => !(u64::from(bits) << n),
                    (Opcode::Movk, Extra::ShiftedImm(bits, n)) => built & !(0xffff << n) | u64::from(bits) << n,
                    (Opcode::Orr, Extra::Imm(mask)) if imm::logical(mask as u64, shape).is_some() => mask as u64,
                    other => panic!("{other:?}"),
                } & u64::MAX >> (64 - shape.bits());
            }
            assert_eq!(built, value & u64::MAX >> (64 - shape.bits()));
        }
    }
}
