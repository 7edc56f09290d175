//! Generated shuffles, run as machine code against the interpreter.

use std::fmt::Write;

use fastrand::Rng;
use riffle_ir::mask;

use super::Desk;

const GENERIC: [&str; 2] = ["generic", "x86-64-v3"];

fn vector(lanes: usize, lane: &str) -> String {
    format!("<{lanes} x {lane}>")
}

/// The text of a shuffle of two vectors of `lanes` lanes.
pub fn shuffle(lanes: usize, lane: &str, [a, b]: [&str; 2], mask: &[i32]) -> String {
    let entry = |&read: &i32| if read < 0 { "i32 poison".into() } else { format!("i32 {read}") };
    let (ty, entries) = (vector(lanes, lane), Vec::from_iter(mask.iter().map(entry)).join(", "));
    format!("shufflevector {ty} {a}, {ty} {b}, {} <{entries}>", vector(mask.len(), "i32"))
}

#[derive(Default)]
struct Functions {
    text: String,
    count: usize,
}

impl Functions {
    /// Adds a function of the pointers `%p`, `%q` and `%out`. In a loop, `body` runs twice.
    fn add(&mut self, in_loop: bool, body: &str) {
        let (start, end) = match in_loop {
            true => (
                "br label %loop\nloop: %first = phi i1 [true, %0], [false, %loop]",
                "br i1 %first, label %loop, label %end\nend:",
            ),
            false => ("", ""),
        };
        let name = format!("f{}", self.count);
        writeln!(self.text, "define void @{name}(ptr noalias %p, ptr noalias %q, ptr noalias %out) {{\n{start}\n{body}\n{end}\nret void\n}}").unwrap();
        self.count += 1;
    }

    /// Adds a shuffle of a load and of `second`, which may be the load `%b`.
    fn add_shuffle(&mut self, in_loop: bool, lanes: usize, lane: &str, second: &str, mask: &[i32], load: &str) {
        let (from, to) = (vector(lanes, lane), vector(mask.len(), lane));
        let shuffle = shuffle(lanes, lane, ["%a", second], mask);
        let loads = format!("%a = {load} {from}, ptr %p, align 1\n%b = {load} {from}, ptr %q, align 1");
        self.add(in_loop, &format!("{loads}\n%r = {shuffle}\nstore {to} %r, ptr %out, align 1"));
    }

    /// Checks with these flags on an Arm core, and on an x86-64 one where such code runs.
    fn check_on(&self, flags: &str, [arm, x86]: [&str; 2]) {
        for cpu in [Some(arm), cfg!(target_os = "linux").then_some(x86)].into_iter().flatten() {
            self.check(&format!("{flags} --cpu {cpu}"));
        }
    }

    fn check(&self, flags: &str) {
        let said = Desk::new().with("in.ll", &self.text).run(&format!("check in.ll --inputs 2 {flags}"));
        assert!(said.matches(": agrees").count() == self.count, "{said}");
    }
}

/// The masks of NEON's permutes over two vectors of `n` lanes.
fn regular_masks(n: usize) -> Vec<mask::Lanes> {
    let mut masks = vec![mask::strided(n - 1, 0, n), mask::reverse(n)];
    for second in [0, 1] {
        masks.push(mask::from_fn(n, |i| i / 2 + second * n / 2 + i % 2 * n));
        masks.push(mask::from_fn(n, |i| (i & !1) + second + i % 2 * n));
        masks.push(mask::strided(second, 2, n));
    }
    masks.extend([1, n - 1].map(|start| mask::sequence(start, n)));
    for group in [2, 4, 8].into_iter().filter(|&group| group <= n) {
        masks.push(mask::from_fn(n, |i| i ^ (group - 1)));
        masks.push(mask::from_fn(n, |i| if i % group == 0 { i + n } else { i - 1 }));
        masks.push(mask::from_fn(n, |i| if i % group == group - 1 { i + n } else { i + 1 }));
    }
    masks
}

#[test]
fn every_permute_means_what_the_search_believes() {
    let mut functions = Functions::default();
    for (lane, lanes) in [("i8", 8), ("i8", 16), ("i16", 4), ("i16", 8), ("i32", 2), ("i32", 4), ("i64", 2)] {
        for mask in regular_masks(lanes) {
            functions.add_shuffle(false, lanes, lane, "%b", &mask, "load volatile");
            if mask::operands_read(&mask, lanes)[1] {
                functions.add_shuffle(false, lanes, lane, "zeroinitializer", &mask, "load volatile");
            }
        }
    }
    functions.check_on("-O0", GENERIC);
}

/// The masks of AVX2's permutes over two vectors of `n` lanes, of which `half` fill 128 bits.
fn masks_by_halves(random: &mut Rng, n: usize, half: usize) -> Vec<mask::Lanes> {
    let in_halves = |read: &dyn Fn(usize) -> usize| mask::from_fn(n, |i| i - i % half + read(i % half));
    let (order, choices): (Vec<_>, Vec<_>) = (0..n).map(|_| (random.usize(..half), random.usize(..2) * n)).unzip();
    let mut masks = vec![
        mask::from_fn(n, |i| i + choices[i]),
        in_halves(&|i| i + choices[i]),
        in_halves(&|i| order[i]),
        in_halves(&|i| order[i] + 2 * i / half * n),
        in_halves(&|i| if i == order[0] { n + order[1] } else { i }),
        mask::from_fn(n, |i| order[i] + choices[i] / n * (n - half)),
        mask::from_fn(n, |i| if i < half { i } else { n + i - half }),
        mask::from_fn(n, |i| if i < n / 2 { i + n / 2 } else { n + i }),
        mask::from_fn(n, |i| if i < n / 2 { i } else { n + i }),
    ];
    for second in [0, 1] {
        masks.push(in_halves(&|i| i / 2 + second * half / 2 + i % 2 * n));
        masks.push(in_halves(&|i| (2 * i + second) % half + 2 * i / half * n));
        masks.push(in_halves(&|i| if 2 * i / half == second { i ^ (half / 2 - 1) } else { i }));
    }
    masks.extend([1, half - 1].map(|start| in_halves(&|i| (i + start) % half + (i + start) / half * n)));
    for group in [1, 2, 4, 8].into_iter().filter(|&group| group < n) {
        masks.push(mask::from_fn(n, |i| i % group));
        masks.push(mask::from_fn(n, |i| if i % (2 * group) == 0 { i / (2 * group) } else { n }));
    }
    masks
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "x86-64 code runs only on Linux")]
fn every_avx2_permute_means_what_the_search_believes() {
    let (mut random, mut functions) = (Rng::with_seed(4), Functions::default());
    for (lane, half) in [("i8", 16), ("i16", 8), ("i32", 4), ("float", 4), ("i64", 2), ("double", 2)] {
        for lanes in [half, 2 * half] {
            let masks = masks_by_halves(&mut random, lanes, half).into_iter().chain(regular_masks(lanes));
            for (index, mask) in masks.enumerate() {
                // A plain load may become several narrow ones, and a volatile one may not.
                let reads_second = mask::operands_read(&mask, lanes)[1];
                let (second, load) = if reads_second { ("zeroinitializer", "load volatile") } else { ("%b", "load") };
                functions.add_shuffle(index % 2 == 0, lanes, lane, "%b", &mask, "load volatile");
                functions.add_shuffle(index % 2 == 0, lanes, lane, second, &mask, load);
            }
        }
    }
    functions.check("-O0 --cpu x86-64-v3");
}

#[test]
fn wide_shuffles_that_share_their_operands() {
    let (mut random, mut functions) = (Rng::with_seed(5), Functions::default());
    for _ in 0..120 {
        let (lane, bytes) = [("i8", 1), ("i16", 2), ("i32", 4), ("float", 4), ("double", 8)][random.usize(..5)];
        let (lanes, load) = (8 * random.usize(2..=16) / bytes, ["load", "load", "load volatile"][random.usize(..3)]);
        let ty = vector(lanes, lane);
        let mut body = format!("%a = {load} {ty}, ptr %p, align 1\n%b = load {ty}, ptr %q, align 1\n");
        let (mut first, mut stride) = ("%a".to_owned(), random.usize(..6));
        for index in 0..random.usize(1..=4) {
            let second = ["poison", "poison", "zeroinitializer", "%b"][random.usize(..4)];
            let (limit, run) = (if second == "poison" { lanes } else { 2 * lanes }, 1 << random.usize(..3));
            let (start, odds) = (random.usize(..limit), [0, 0, 20, 255][random.usize(..4)]);
            let regular = |i: usize| (start + i / run * run * stride + i % run) % limit;
            let len = if random.bool() { lanes } else { random.usize(1..=lanes) };
            let mask: Vec<_> = (0..len)
                .map(|i| if random.u8(..) < odds { random.usize(..limit) } else { regular(i) } as i32)
                .collect();
            writeln!(body, "%r{index} = {}", shuffle(lanes, lane, [&first, second], &with_holes(&mut random, &mask)))
                .unwrap();
            writeln!(body, "%at{index} = getelementptr i8, ptr %out, i64 {}", 128 * index).unwrap();
            writeln!(body, "store {} %r{index}, ptr %at{index}, align 1", vector(len, lane)).unwrap();
            if len == lanes && random.bool() {
                (first, stride) = (format!("%r{index}"), random.usize(..6));
            }
        }
        functions.add(random.bool(), &body);
    }
    functions.check_on("-O0", GENERIC);
}

fn with_holes(random: &mut Rng, mask: &[i32]) -> Vec<i32> {
    let odds = if random.bool() { 0 } else { 50 };
    mask.iter().map(|&read| if random.u8(..) < odds { mask::POISON } else { read }).collect()
}

#[test]
fn masks_of_any_type_and_length() {
    let (mut random, mut functions) = (Rng::with_seed(1), Functions::default());
    for _ in 0..200 {
        let lane = ["i8", "i8", "i16", "i32", "i64", "half", "float", "i24"][random.usize(..8)];
        let lanes = if random.bool() { 2 << random.usize(..5) } else { random.usize(1..24) };
        let (len, start, reach) = (random.usize(1..24), random.usize(..lanes), random.usize(1..=2 * lanes));
        let mask: Vec<_> = match random.u8(..3) {
            0 => mask::strided(start, random.usize(..4), len).iter().map(|read| read % lanes as i32).collect(),
            _ => (0..len).map(|_| ((start + random.usize(..reach)) % (2 * lanes)) as i32).collect(),
        };
        // A poison lane would spoil the whole store of lanes that are not whole registers' lanes.
        let mask = if lane == "i24" { mask } else { with_holes(&mut random, &mask) };
        let second = ["%b", "%b", "%a", "zeroinitializer"][random.usize(..4)];
        functions.add_shuffle(random.bool(), lanes, lane, second, &mask, ["load", "load volatile"][random.usize(..2)]);
    }
    functions.check_on("-O0", GENERIC);
}

#[test]
fn shuffles_through_bitcasts_extensions_and_comparisons() {
    let (mut random, mut functions) = (Rng::with_seed(2), Functions::default());
    for _ in 0..120 {
        let (lanes, ratio) = (2 << random.usize(..4), 2 << random.usize(..2));
        let (narrow, wide) = (vector(lanes * ratio, "i8"), vector(lanes, &format!("i{}", 8 * ratio)));
        let mut pick = |lanes: usize| match regular_masks(lanes) {
            masks if random.bool() => masks[random.usize(..masks.len())].clone(),
            _ => (0..lanes).map(|_| random.i32(0..lanes as i32)).collect(),
        };
        let (inner, outer) = (pick(lanes * ratio), pick(lanes));
        let bytes = |mask: &[i32]| shuffle(lanes * ratio, "i8", ["%a", "%a"], mask);
        let extend = ["sext", "zext"][random.usize(..2)];
        let field = if random.bool() { mask::strided(random.usize(..ratio), ratio, lanes) } else { outer.clone() };
        let steps = match random.u8(..3) {
            0 => {
                let last = shuffle(lanes, &format!("i{}", 8 * ratio), ["%w", "%w"], &outer);
                format!("%s = {}\n%w = bitcast {narrow} %s to {wide}\n%r = {last}", bytes(&inner))
            }
            1 => {
                let field = shuffle(lanes * ratio, "i8", ["%a", "poison"], &field);
                format!("%s = {field}\n%r = {extend} {} %s to {wide}", vector(lanes, "i8"))
            }
            _ => {
                let truths = shuffle(lanes * ratio, "i1", ["%c", "zeroinitializer"], &inner[..lanes]);
                format!(
                    "%c = icmp slt {narrow} %a, zeroinitializer\n%s = {truths}\n%r = {extend} {} %s to {wide}",
                    vector(lanes, "i1")
                )
            }
        };
        functions.add(
            random.bool(),
            &format!("%a = load {narrow}, ptr %p, align 1\n{steps}\nstore {wide} %r, ptr %out, align 1"),
        );
    }
    functions.check_on("-O0", GENERIC);
}

#[test]
fn groups_of_two_to_eight_fields() {
    let (mut random, mut functions) = (Rng::with_seed(3), Functions::default());
    for index in 0..84 {
        let (fields, lane) = (2 + index % 7, ["i8", "i16", "i32", "i64"][random.usize(..4)]);
        let records = [2, 4, 6, 8, 16, 32][random.usize(..if lane == "i64" { 4 } else { 6 })];
        let (wide, field) = (vector(fields * records, lane), vector(records, lane));
        let mut body =
            format!("%a = load {wide}, ptr %p, align 1\n%b = load {wide}, ptr %q, align 1\n%sum = add {wide} %a, %b\n");
        let source = ["%a", "%sum"][random.usize(..2)];
        let mut all = "poison".to_owned();
        for place in 0..fields {
            let mut mask = with_holes(&mut random, &mask::strided((place + 1) % fields, fields, records));
            if random.u8(..8) == 0 {
                mask.reverse();
            }
            let mut padding = mask::sequence(0, records);
            padding.resize(fields * records, mask::POISON);
            let append =
                mask::from_fn(
                    fields * records,
                    |i| if i / records == place { fields * records + i % records } else { i },
                );
            writeln!(body, "%f{place} = {}", shuffle(fields * records, lane, [source, "poison"], &mask)).unwrap();
            writeln!(body, "%g{place} = {} {field} %f{place}, splat ({lane} 5)", ["add", "xor", "sub"][place % 3])
                .unwrap();
            writeln!(body, "%h{place} = {}", shuffle(records, lane, [&format!("%g{place}"), "poison"], &padding))
                .unwrap();
            writeln!(body, "%all{place} = {}", shuffle(fields * records, lane, [&all, &format!("%h{place}")], &append))
                .unwrap();
            all = format!("%all{place}");
        }
        let interleave = shuffle(
            fields * records,
            lane,
            [&all, "poison"],
            &with_holes(&mut random, &mask::interleave(fields, records)),
        );
        functions.add(random.bool(), &format!("{body}%r = {interleave}\nstore {wide} %r, ptr %out, align 1"));
    }
    functions.check_on("--passes=vector-combine", ["neoverse-n1", "skylake"]);
    functions.check_on("-O0", ["neoverse-v2", "znver3"]);
}
