//! Every rewrite is run in the interpreter: from a table, on every input at small widths, and in random expressions.

mod harness;
mod rules;

use fastrand::Rng;
use riffle_interp::Datum;

use harness::{Case, Model, edge};

/// Expressions, and the operations that they become on a target with dot products.
const REWRITES: &[(&str, &str)] = &[
    ("a:u8 b:u8 add to8", "Add8"),
    ("a:u8 b:u8 add c:u8 sub", "Add16 Sub16"),
    ("a:s32 b:u8 add c:u8 add d:u8 add", "Add16 Add16 Add32"),
    ("a:u8 77 mul b:u8 150 mul add 128 add 8 lshr to8", "Mul16 Mul16 Add16 RoundingShr(u)16 Trunc8"),
    ("a:u8 b:u8 -5 mul add", "Mul16 Sub16"),
    ("a:u8 b:u8 7 and shl", "And8 Shl16"),
    ("a:u8 b:u8 15 and lshr to8", "And8 Shr(u)16 Trunc8"),
    ("a:s8 3 lshr to8", "Shr(s)8"),
    ("w64 a:u64 32 lshr b:u64 4294967295 and mul", "Shr(u)64 Trunc32 Trunc32 Mul64"),
    ("a:u8 b:u8 slt a:u8 b:u8 3 lshr select to8", "ICmp(Lt(u))8 Shr(u)8 Select8"),
    ("a:s8 b:s8 ult to8", "ICmp(Lt(u))8"),
    ("a:u8 b:u8 sub abs", "AbsDiff(u)8"),
    ("a:u32 b:u32 usubsat b:u32 a:u32 usubsat or", "AbsDiff(u)32"),
    ("a:s8 b:s8 smax a:s8 b:s8 smin sub to8", "AbsDiff(s)8"),
    ("a:u8 b:u8 add 1 lshr to8", "HalvingAdd(u)8"),
    ("a:u8 1 add b:u8 add 1 lshr to8", "RoundingHalvingAdd(u)8"),
    ("a:s8 b:s8 sub 1 lshr to8", "HalvingSub(s)8"),
    ("w8 a:u8 b:u8 and a:u8 b:u8 xor 1 lshr add", "HalvingAdd(u)8"),
    ("w8 a:u8 b:u8 or a:u8 b:u8 xor 1 ashr sub", "RoundingHalvingAdd(s)8"),
    ("a:s32 16 add.nsw 5 ashr", "RoundingShr(s)32"),
    ("a:s32 16 add 5 ashr", "Add32 Shr(s)32"),
    ("a:u8 b:u8 add 255 umin to8", "AddSat(u)8"),
    ("a:u8 b:u8 sub 0 smax", "SubSat(u)8"),
    ("a:s8 b:s8 sub -128 smax 127 smin to8", "SubSat(s)8"),
    ("a:s32 0 smax 255 umin to8", "TruncSat(s,s)16 TruncSat(s,u)8"),
    ("a:s32 0 smax 1023 smin to16", "TruncSat(s,u)16 Min(u)16"),
    ("a:s16 b:s16 mul 16384 add 15 ashr 32767 smin to16", "RoundingDoublingMulHigh16"),
    ("a:s16 b:s16 mul 16384 add 15 ashr to16", "Mul32 RoundingShr(u)32 Trunc16"),
    ("a:s16 181 mul 128 add 8 ashr to16", "RoundingDoublingMulHigh16"),
    ("a:s16 b:s16 mul 16 lshr to16", "MulHigh(s)16"),
    ("a:u16 b:u16 mul 19 lshr to16", "MulHigh(u)16 Shr(u)16"),
    (
        "a:u8 w:u8* mul 127 add b:u8 w:u8* 255 xor mul add 255 udiv to8",
        "Shuffle8 Mul16 Xor8 Mul16 Add16 RoundingShr(u)16 Add16 RoundingShr(u)16 Trunc8",
    ),
    ("a:u8 b:u8 mul 255 udiv to8", "Mul16 Add16 Shr(u)16 Add16 Shr(u)16 Trunc8"),
    ("a:u8 10 udiv a:u8 10 urem", "MulHigh(u)8 Shr(u)8 Mul8 Sub8"),
    ("a:u8 b:u8 add c:u8 add 3 sdiv to8", "Add16 Add16 DoublingMulHigh16 Trunc8"),
    (
        "a:u32 86400 urem 3600 udiv to8",
        "MulHigh(u)32 Shr(u)32 Mul32 Sub32 Shr(u)32 Trunc16 DoublingMulHigh16 Shr(u)16 Trunc8",
    ),
    (
        "a:u8/2.0 b:u8/2.1 add a:u8/2.1 add b:u8/2.0 add 2 add 2 lshr to8",
        "PairwiseAdd(u)16 PairwiseAdd(u)16 Add16 RoundingShr(u)16 Trunc8",
    ),
    ("a:u8 b:u8 8 shl or", "Shuffle8 Bitcast16"),
    ("a:s8 b:s8 mul partial", "Mul32 PartialAdd32 Reduce(Add)32"),
    ("a:s8 b:u8 z:u8* sub mul partial", "Shuffle8 Xor8 Xor8 Mul32 PartialAdd32 Mul32 PartialAdd32 Sub32 Reduce(Add)32"),
    ("a:u8 b:u8 sub dup mul sum", "AbsDiff(u)8 Mul32 PartialAdd32 Reduce(Add)32"),
    ("a:u8 b:u8 sub abs partial", "AbsDiff(u)8 PartialAdd32 Reduce(Add)32"),
    ("a:u16 b:u16 add partial", "PairwiseAdd(u)32 PartialAdd32 PairwiseAdd(u)32 PartialAdd32 Reduce(Add)32"),
    ("w64 a:u8 b:u8 mul partial", "Mul32 PartialAdd32 PairwiseAdd(s)64 Add64 Reduce(Add)64"),
    (
        "w64 a:s32 b:s32 slt to64 partial",
        "ICmp(Lt(s))32 Shuffle32 Shuffle32 Add32 Shuffle32 Shuffle32 Add32 PairwiseAdd(s)64 Sub64 Reduce(Add)64",
    ),
    ("a:u8 sum b:u8 sum add c:u8 sum add", "PartialAdd32 PartialAdd32 PartialAdd32 Reduce(Add)32"),
    ("a:u16 x8 dup half.0 swap half.1 add sum", "PairwiseAdd(u)32 PartialAdd32 Reduce(Add)32"),
    ("a:s32 b:s32 slt a:s32 c:s32 smin b:s32 c:s32 smin select", "Min(s)32 Min(s)32 Min(s)32"),
    ("7 a:s32 3 sub sub 5 add", "Sub32"),
    ("a:s32 1 add.nsw b:s32 add.nsw 1 ashr", "RoundingHalvingAdd(s)32"),
    ("a:s16 b:s16 mul 1 n:u8 15 and shl add n:u8 15 and 1 add ashr", "Mul32 And8 Add8 RoundingShr(s)32"),
    ("a:s32 1 n:u8 31 and shl 1 lshr add.nsw n:u8 31 and ashr", "And8 RoundingShr(s)32"),
    ("a:u32 ctpop 2 ult to32", "Add32 And32 ICmp(Eq)32"),
    ("a:s8 b:s8 mul c:s8 b:s8 mul sub pairwise.4", "Mul32 PairwiseAdd(u)32 Mul32 PairwiseAdd(u)32 Sub32"),
    ("a:u8 b:u8 sub dup mul to64 w64 partial", "AbsDiff(u)8 Mul32 PartialAdd32 PairwiseAdd(s)64 Add64 Reduce(Add)64"),
    ("w64 x4 a:u64 ctpop to32 w32 partial", "Bitcast8 Ctpop8 Shuffle8 Shuffle8 Add8 PartialAdd32 Reduce(Add)32"),
    ("a:u8 b:u8 sub dup 0 slt swap dup 0 swap sub swap select", "AbsDiff(u)8"),
    ("a:s32 dup 31 ashr add a:s32 31 ashr xor", "Abs32"),
    ("a:u8 10 add 1 lshr to8", "HalvingAdd(u)8"),
    ("a:s32 b:s32 slt b:s32 -1 xor a:s32 -1 xor select", "Xor32 Xor32 Min(s)32"),
    ("a:u8 b:u8 7 and 1 sub shl to16", "And8 Add8 Shl16"),
    ("w64 a:u64 ctpop to8", "Bitcast8 Ctpop8 PairwiseAdd(u)8"),
    (
        "x4 a:u8 lane 15 swap shl and lane lshr 8 sub b:s8 mul pairwise.4",
        "And8 Shr(u)8 Add8 Mul32 PairwiseAdd(u)32 Trunc16",
    ),
    ("w64 a:s64 63 ashr 65 mul partial", "Shr(s)64 Trunc8 Mul8 PartialAdd32 PairwiseAdd(s)64 Add64 Reduce(Add)64"),
    ("a:u8 sum", "Reduce(Add)16"),
    ("a:s8 all.smax", "Reduce(Max(s))8"),
    ("a:u8 44 eq to32 lane shl all.or", "ICmp(Eq)8 Bitcast16"),
    ("a:u32* 1 lane shl and 0 eq b:u16 c:u16 select to16", "Bitcast16 Shuffle16 And16 ICmp(Eq)16 Select16"),
];

#[test]
fn idioms_become_their_operations() {
    let mut random = Rng::with_seed(1);
    let mut wrong = String::new();
    for &(text, expected) in REWRITES {
        let case = Case::new(text, &Model { dots: 1 });
        case.check_randomly(&mut random, 6);
        if case.listing(1) != expected || case.listing(2) != expected {
            wrong += &format!("    ({text:?}, {:?}), // then {:?}\n", case.listing(1), case.listing(2));
        }
        assert_eq!(case.expressions(1), case.expressions(2), "a second run changes {text:?}");
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn multiplies_of_sixteen_bits_serve_where_the_target_has_them() {
    let rewrites = [
        ("a:s8 b:u8 z:u8* sub mul partial", "Shuffle8 Sub16 Mul32 PartialAdd32 Reduce(Add)32"),
        ("a:u8 b:u8 mul 255 udiv to8", "Mul16 MulHigh(u)16 Shr(u)16 Trunc8"),
    ];
    for (text, wanted) in rewrites {
        let case = Case::new(text, &Model { dots: 3 });
        case.check_randomly(&mut Rng::with_seed(1), 6);
        assert_eq!([case.listing(1), case.listing(2)], [wanted; 2], "{text}");
    }
}

/// Two inputs of four bits at the top of their bytes meet every carry and sign that whole bytes do.
#[test]
fn byte_idioms_hold_for_every_pair_of_small_inputs() {
    let inputs = ["a:?4 4 shl", "a:?4 4 shl 15 or", "a:?4"];
    for (text, _) in REWRITES.iter().filter(|(text, _)| text.contains("b:") && !text.contains('/')) {
        for input in inputs {
            let mut small = format!("x256 {text}");
            for (name, sign) in [("a", "u"), ("a", "s"), ("b", "u"), ("b", "s")] {
                let narrow = format!("{} {sign}8", input.replace('a', name).replace('?', sign));
                small = small.replace(&format!("{name}:{sign}8"), &narrow);
            }
            let case = Case::new(&small, &Model { dots: 1 });
            if let [a, b] = case.inputs()[..]
                && a.lane_bits() == 4
                && b.lane_bits() == 4
            {
                case.check(&[Datum::of(a, 0..256), Datum::of(b, (0..256).map(|pair| pair >> 4))], 1);
            }
        }
    }
}

#[test]
fn division_is_exact_for_every_byte_and_divisor() {
    for divisor in (3..=255).step_by(2).chain([6, 10, 12, 24, 100, 200, 254]) {
        let text = format!("x256 w8 a:u8 {divisor} udiv");
        let case = Case::new(&text, &Model { dots: 0 });
        case.check(&[Datum::of(case.inputs()[0], 0..256)], 1);
    }
}

fn random_expression(random: &mut Rng, bits: u32, depth: u32) -> String {
    let pick = |random: &mut Rng, choices: &[&'static str]| choices[random.usize(..choices.len())];
    let width = |random: &mut Rng| [8, 8, 8, 16, 16, 32, 64][random.usize(..7)].min(bits);
    let (lane, sign) = (width(random), pick(random, &["u", "s"]));
    if depth == 0 {
        let name = format!("{}:{sign}{lane}", pick(random, &["a", "b"]));
        return match random.u8(..12) {
            0 => edge(random, lane).to_string(),
            1 => format!("{name}*"),
            2 => format!("{name}/2.0 {name}/2.1 add"),
            3 => format!("{name} {} and", edge(random, lane)),
            _ => name,
        };
    }
    let operand = |random: &mut Rng| {
        let depth = random.u32(..depth);
        random_expression(random, bits, depth)
    };
    let (x, y) = (operand(random), operand(random));
    let flag = pick(random, &["", "", ".nsw", ".nuw"]);
    let (shift, sum) = (pick(random, &["lshr", "ashr"]), pick(random, &["add", "sub"]));
    let count = [1, lane - 1, lane % bits, random.u32(1..bits)][random.usize(..4)].max(1);
    let half = [0, 1u64 << (count - 1)][random.usize(..2)];
    let (floor, ceiling) =
        if sign == "s" { (-1i128 << (lane - 1), (1i128 << (lane - 1)) - 1) } else { (0, (1 << lane) - 1) };
    let compare = pick(random, &["eq", "ne", "slt", "ult", "sge", "uge"]);
    match random.u8(..23) {
        22 => {
            let arms = [format!("{x} 0 {x} sub"), format!("0 {x} sub {x}")];
            format!("{x} {} {compare} {} select", random.i32(-1..2), arms[random.usize(..2)])
        }
        20 => {
            let step = |random: &mut Rng| {
                format!("{} {}", edge(random, lane), pick(random, &["add", "sub", "swap sub", "xor", "mul", "smin"]))
            };
            format!("{x} {} {}", step(random), step(random))
        }
        21 => {
            let third = ["".into(), format!("{} {sign}{}", operand(random), pick(random, &["min", "max"]))];
            let third = &third[random.usize(..2)];
            let [then, otherwise] = if random.bool() { [&x, &y] } else { [&y, &x] };
            format!("{x} {y} {compare} {then} {third} {otherwise} {third} select")
        }
        0..=2 => format!("{x} {y} {sum}{flag}"),
        3 => format!("{x} {y} mul{flag}"),
        4 => format!("{x} {y} {}", pick(random, &["and", "or", "xor", "smin", "smax", "umin", "umax", "usubsat"])),
        5 => format!("{x} {y} {sum}{flag} {half} add{flag} {count} {shift}"),
        6 => format!("{x} {y} mul {half} add {count} {shift}"),
        7 => format!("{x} {} mul {half} add {count} {shift}", edge(random, lane)),
        8 | 9 => format!("{x} {floor} smax {ceiling} {}", pick(random, &["smin", "umin"])),
        10 => format!("{x} {} {}", edge(random, lane), pick(random, &["smin", "smax", "umin", "umax"])),
        11 => format!("{x} {y} sub{flag} {}", pick(random, &["abs", "dup mul"])),
        12 => format!("{x} {sign}{lane}"),
        13 => {
            format!("{x} {y} {} and {}", lane / [1, 2][random.usize(..2)] - 1, pick(random, &["shl", "lshr", "ashr"]))
        }
        14 => format!("{x} {y} {compare} {} {} select", operand(random), operand(random)),
        15 => format!("{x} {y} {compare} {}", pick(random, &["1 0 select", "-1 0 select", "5 300 select"])),
        16 => {
            let divisor = [3, 7, 10, 255, 3600, -3, edge(random, lane) | 1, random.i128(1..70000)][random.usize(..8)];
            format!(
                "{x} {} add {divisor} {}",
                [0, divisor / 2][random.usize(..2)],
                pick(random, &["udiv", "urem", "sdiv", "srem"])
            )
        }
        17 => format!("{x} {y} {count} shl{flag} or"),
        18 => format!("{x} {y} 1 or {}", pick(random, &["udiv", "urem", "sdiv", "srem"])),
        _ => format!("{x} dup {y} {sum} swap {count} {shift} {}", pick(random, &["add", "xor", "mul"])),
    }
}

/// `RIFFLE_SEEDS` asks for a longer run.
#[test]
fn random_expressions_keep_their_values() {
    let seeds = std::env::var("RIFFLE_SEEDS").map_or(600, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let random = &mut Rng::with_seed(seed);
        let bits = [16, 32, 32, 64][random.usize(..4)];
        let depth = random.u32(1..4);
        let expression = random_expression(random, bits, depth);
        let endings = [
            "",
            "to8",
            "to8",
            "to16",
            "to16",
            "sum",
            "sum to8",
            "pairwise.2",
            "pairwise.4",
            "ctpop sum",
            "to64 w64 partial",
            "sum b:u8 sum add.nsw a:s16 sum add",
            "partial",
            "partial",
            "all.or",
            "all.xor",
            "all.and",
            "all.smin",
            "all.umax",
        ];
        let lanes = [4, 8, 16, 16, 32][random.usize(..5)];
        let text = format!("x{lanes} w{bits} {expression} {}", endings[random.usize(..endings.len())]);
        Case::new(&text, &Model { dots: random.u32(..4) }).check_randomly(random, 3);
    }
}
