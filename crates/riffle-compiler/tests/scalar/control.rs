//! Random switches, loops for strength reduction, copies and fills, and accesses that merge.

use crate::{Module, constant, generator, pick};

/// Each function tries a run of neighbouring values around every case, and hashes where they went.
#[test]
fn switches() {
    let (mut module, mut rng) = (Module::default(), generator());
    for _ in 0..40 {
        let (bits, targets) = (pick(&mut rng, &[8, 16, 32, 32, 64, 128]), rng.usize(1..8));
        let wrap = |value: i128| value << (128 - bits) >> (128 - bits);
        let mut cases = Vec::new();
        for _ in 0..rng.usize(1..4) {
            let (start, spread) = (constant(&mut rng, bits), pick(&mut rng, &[4, 12, 70]));
            cases.extend((0..rng.usize(1..12)).map(|_| wrap(start.wrapping_add(rng.i128(0..spread)))));
        }
        cases.sort_unstable();
        cases.dedup();
        let name = module.functions.len();
        module.line(format!(
            "define internal i64 @switch{name}(i{bits} %x) noinline {{\nentry:\n  switch i{bits} %x, label %join ["
        ));
        cases.iter().for_each(|case| module.line(format!("    i{bits} {case}, label %to{}", rng.usize(..targets))));
        module.line("  ]");
        (0..targets).for_each(|target| module.line(format!("to{target}:\n  br label %join")));
        module.line("join:");
        let arms: String = (0..targets).map(|target| format!(", [{}, %to{target}]", target + 1)).collect();
        let taken = module.value(format!("phi i64 [0, %entry]{arms}"));
        module.end("i64", &taken);

        module.begin("i64", "");
        let mut hash = "0".to_string();
        for tried in cases.iter().flat_map(|case| [-1, 0, 1].map(|step| wrap(case.wrapping_add(step)))) {
            let taken = module.value(format!("call i64 @switch{name}(i{bits} {tried})"));
            let scaled = module.value(format!("mul i64 {hash}, 31"));
            hash = module.value(format!("add i64 {scaled}, {taken}"));
        }
        module.end("i64", &hash);
    }
    module.check("generic", 1);
}

fn add_memory(module: &mut Module, rng: &mut fastrand::Rng, name: &str, bytes: usize) {
    let contents: String = (0..bytes).map(|_| format!("\\{:02X}", rng.u8(..))).collect();
    module.line(format!("@{name} = global [{bytes} x i8] c\"{contents}\""));
}

#[test]
fn loops() {
    let (mut module, mut rng) = (Module::default(), generator());
    add_memory(&mut module, &mut rng, "memory", 4096);
    for _ in 0..80 {
        let (bits, step) = (pick(&mut rng, &[32, 64, 64]), pick(&mut rng, &[1, 1, 1, -1, 2, -4, 3]));
        module.begin("i64", &format!("i{bits} %a, i{bits} %b"));
        let [first, count] = ["%a", "%b"].map(|param| module.value(format!("and i{bits} {param}, 7")));
        let (first, stride) = (if rng.bool() { first } else { "0".into() }, module.resize(&count, bits, 64, "zext"));
        let span = module.value(format!("mul i{bits} {count}, {step}"));
        let last = module.value(format!("add i{bits} {first}, {span}"));
        let end = module.value(format!("add i{bits} {last}, {step}"));
        module.line("  %middle = getelementptr i8, ptr @memory, i64 2048\n  br label %loop\nloop:");
        module.line(format!(
            "  %i = phi i{bits} [{first}, %entry], [%next, %latch]\n  %sum = phi i64 [0, %entry], [%total, %latch]"
        ));
        module.line("  %p = phi ptr [%middle, %entry], [%p.next, %latch]");
        let lag = module.value(format!(
            "phi ptr [getelementptr (i8, ptr @memory, i64 {}), %entry], [%p, %latch]",
            pick(&mut rng, &[2044, 2044, 2040])
        ));
        module.line(format!("  %next = add nsw i{bits} %i, {step}\n  %p.next = getelementptr i8, ptr %p, i64 4"));
        let (index, mut sum) = (module.resize("%i", bits, 64, "sext"), "%sum".to_string());
        for _ in 0..rng.usize(1..5) {
            let width = pick(&mut rng, &[8, 16, 32, 64]);
            let factor = pick(&mut rng, &["1", "1", "1", "-1", "2", &stride]).to_string();
            let scaled = module.value(format!("mul i64 {index}, {factor}"));
            let indexed = module.value(format!("getelementptr i{width}, ptr %middle, i64 {scaled}"));
            let base = pick(&mut rng, &[&*indexed, &*indexed, &*indexed, "%p", "%p.next", &lag]).to_string();
            let address =
                module.value(format!("getelementptr i8, ptr {base}, i64 {}", pick(&mut rng, &[0, 0, 8, -3, 300])));
            if rng.bool() {
                let stored = module.resize(&sum, 64, width, "");
                module.line(format!("  store i{width} {stored}, ptr {address}, align 1"));
            } else {
                let loaded = module.value(format!("load i{width}, ptr {address}, align 1"));
                let loaded = module.resize(&loaded, width, 64, "zext");
                sum = module.value(format!("add i64 {sum}, {loaded}"));
            }
        }
        module.line(format!("  %total = add i64 {sum}, {}", pick(&mut rng, &["1", "1", "1", &index])));
        let (low, leaves_early) = (module.value("and i64 %total, 7"), rng.u8(..4) == 0);
        let stops = module.value(format!("icmp eq i64 {low}, 0"));
        module.line(if leaves_early {
            format!("  br i1 {stops}, label %exit, label %latch")
        } else {
            "  br label %latch".into()
        });
        let (counter, bound) = pick(&mut rng, &[("%next", &end), ("%i", &last)]);
        let (predicate, targets) = pick(&mut rng, &[("eq", "%exit, label %loop"), ("ne", "%loop, label %exit")]);
        module.line(format!(
            "latch:\n  %test = icmp {predicate} i{bits} {counter}, {bound}\n  br i1 %test, label {targets}\nexit:"
        ));
        let escaped = module.resize(pick(&mut rng, &["%i", "%next", "0", "0"]), bits, 64, "sext");
        let result = module.value(format!("xor i64 %total, {escaped}"));
        module.end("i64", &result);
    }
    module.check("generic", 3);
}

/// Hashes the destination of a copy, and a little beyond.
const HASH: &str = "define internal i64 @hash(i64 %seed, i64 %length) {
entry:
  %end = add i64 %length, 316
  br label %loop
loop:
  %offset = phi i64 [296, %entry], [%next, %loop]
  %hash = phi i64 [%seed, %entry], [%mixed, %loop]
  %address = getelementptr i8, ptr @memory, i64 %offset
  %word = load i64, ptr %address, align 1
  %scaled = mul i64 %hash, 31
  %mixed = add i64 %scaled, %word
  %next = add i64 %offset, 8
  %more = icmp ult i64 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %mixed
}";

#[test]
fn copies_and_fills() {
    let mut module = Module::default();
    add_memory(&mut module, &mut generator(), "memory", 600);
    module.line(HASH);
    for length in (0..36).chain([47, 64, 100, 128, 129, 256, 257]) {
        module.begin("i64", "i8 %byte");
        let [near, far] = [3, 301].map(|offset| module.value(format!("getelementptr i8, ptr @memory, i64 {offset}")));
        module.line(format!("  call void @llvm.memmove.p0.p0.i64(ptr {near}, ptr @memory, i64 {length}, i1 false)"));
        module.line(format!("  call void @llvm.memcpy.p0.p0.i64(ptr {far}, ptr {near}, i64 {length}, i1 false)"));
        let (byte, filled) =
            (["0", "%byte", "-86"][length % 3], module.value(format!("getelementptr i8, ptr {far}, i64 7")));
        let copied = module.value(format!("call i64 @hash(i64 0, i64 {length})"));
        module.line(format!("  call void @llvm.memset.p0.i64(ptr {filled}, i8 {byte}, i64 {length}, i1 false)"));
        let hash = module.value(format!("call i64 @hash(i64 {copied}, i64 {length})"));
        module.end("i64", &hash);
    }
    module.check("generic", 3);
}

/// Numbers are read and written a piece at a time, in either byte order, and now and then with a piece out of place.
#[test]
fn accesses_by_pieces() {
    let mut rng = generator();
    let mut module = Module::default();
    for case in 0..60 {
        add_memory(&mut module, &mut rng, &format!("memory{case}"), 56);
        let (bits, piece) = pick(&mut rng, &[(16, 8), (32, 8), (32, 16), (64, 8), (64, 16), (64, 32)]);
        let (count, is_swapped, stores_constants) = (rng.u32(2..=bits / piece), rng.bool(), rng.u8(..3) == 0);
        let mut pieces: Vec<(u32, u32)> = (0..count)
            .map(|index| (index * piece / 8, piece * if is_swapped { count - 1 - index } else { index }))
            .collect();
        rng.shuffle(&mut pieces);
        pieces[0].0 += u32::from(rng.u8(..6) == 0);
        module.begin(&format!("i{bits}"), &format!("i{bits} %x"));
        let mut number = None;
        for &(offset, shift) in &pieces {
            let loaded = module
                .value(format!("load i{piece}, ptr getelementptr (i8, ptr @memory{case}, i64 {offset}), align 1"));
            let extended = module.resize(&loaded, piece, bits, "zext");
            let placed = module.value(format!("shl i{bits} {extended}, {shift}"));
            number =
                Some(number.map_or(placed.clone(), |number| module.value(format!("or i{bits} {number}, {placed}"))));
            if rng.u8(..12) == 0 {
                module.line(format!("  store i16 258, ptr @memory{case}, align 1"));
            }
        }
        for start in [16, pick(&mut rng, &[17, 24]), 32, 40] {
            for &(offset, shift) in &pieces {
                let shifted = module.value(format!("{} i{bits} %x, {shift}", pick(&mut rng, &["lshr", "ashr"])));
                let cut = if stores_constants {
                    constant(&mut rng, piece).to_string()
                } else {
                    module.resize(&shifted, bits, piece, "")
                };
                module.line(format!(
                    "  store i{piece} {cut}, ptr getelementptr (i8, ptr @memory{case}, i64 {}), align 1",
                    start + offset
                ));
            }
        }
        module.end(&format!("i{bits}"), &number.unwrap());
    }
    module.check("generic", 3);
}
