//! Gives values of another family's loop a second use, of a kind that its own generator never combines with the first.
//! So a look-up is also an index, a filter's test is also counted, and a masked load is also wanted after the loop.

use fastrand::Rng;

use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, pick};

pub fn add(rng: &mut Rng, mut case: Case) -> Case {
    case.simpler = None;
    for _ in 0..rng.u32(1..=2) {
        let is_plain = |&(_, ty, _): &(usize, Ty, String)| ty == Ty::int(ty.bits) && ty.bits <= 64;
        let Some((position, ty, value)) = rng.choice(Vec::from_iter(case.results().filter(is_plain))) else { break };
        let (state, output) = (format!("%{}", case.fresh("state")), case.param("ptr noalias"));
        case.insert(position + 1, |case| {
            let term = term(rng, case, ty, value);
            consume(rng, case, &term, &state, &output);
        });
        case.insert(0, |case| {
            case.named(&state, "alloca i64".into());
            case.essential(format!("store i64 0, ptr {state}"));
        });
        let result = case.param("ptr noalias");
        case.insert(case.lines().len() - 1, |case| {
            let last = case.fixed(format!("load i64, ptr {state}"));
            case.line(format!("store i64 {last}, ptr {result}"));
        });
    }
    case
}

/// The value in 64 bits, or the entry of a table that it picks.
fn term(rng: &mut Rng, case: &mut Case, ty: Ty, value: String) -> String {
    let extension = pick(rng, &["zext", "sext"]);
    let wide = if ty.bits == 64 { value } else { case.fixed(format!("{extension} {ty} {value} to i64")) };
    let (table, lane) = match rng.u8(..4) {
        0 => ("@short.table".into(), "i8"),
        1 => (case.param("ptr noalias"), pick(rng, &["i8", "i16", "i32"])),
        _ => return wide,
    };
    let index = case.fixed(format!("and i64 {wide}, 15"));
    let address = case.fixed(format!("getelementptr inbounds {lane}, ptr {table}, i64 {index}"));
    let entry = case.fixed(format!("load {lane}, ptr {address}"));
    case.fixed(format!("{extension} {lane} {entry} to i64"))
}

/// As a total, a last value, a hash, a bin of a histogram, or the next element of an output.
fn consume(rng: &mut Rng, case: &mut Case, term: &str, state: &str, output: &str) {
    let old = case.fixed(format!("load i64, ptr {state}"));
    let new = match rng.u8(..7) {
        0 | 1 => case.fixed(format!("{} i64 {old}, {term}", pick(rng, &["add", "xor", "or"]))),
        2 => term.to_owned(),
        3 => {
            let scaled = case.fixed(format!("mul i64 {old}, 3"));
            case.fixed(format!("xor i64 {scaled}, {term}"))
        }
        4 => {
            let bin = case.fixed(format!("and i64 {term}, 7"));
            let address = case.fixed(format!("getelementptr inbounds i32, ptr {output}, i64 {bin}"));
            let count = case.fixed(format!("load i32, ptr {address}"));
            let more = case.fixed(format!("add i32 {count}, 1"));
            return case.line(format!("store i32 {more}, ptr {address}"));
        }
        _ => {
            let lane = pick(rng, &["i8", "i16", "i32"]);
            let address = case.fixed(format!("getelementptr inbounds {lane}, ptr {output}, i64 {old}"));
            let narrow = case.fixed(format!("trunc i64 {term} to {lane}"));
            case.line(format!("store {lane} {narrow}, ptr {address}"));
            let step = if rng.u8(..3) == 0 { case.fixed(format!("and i64 {term}, 1")) } else { "1".into() };
            case.fixed(format!("add nuw nsw i64 {old}, {step}"))
        }
    };
    case.line(format!("store i64 {new}, ptr {state}"));
}
