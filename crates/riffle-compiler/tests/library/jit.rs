#![expect(unsafe_code, reason = "generated code is called here")]

use std::sync::atomic::AtomicI64;

use riffle::{Function, Jit, Program};

fn function<'a, F: Copy>(program: &'a Program, name: &str) -> Function<'a, F> {
    // SAFETY: each test gives the signature that its IR has.
    unsafe { program.function(name) }.unwrap()
}

#[test]
fn threads_share_a_jit_and_its_programs() {
    let jit = Jit::new();
    let shared = jit.compile_module(crate::builder::dot()).unwrap();
    let data: Vec<f32> = (0..100u8).map(f32::from).collect();
    let check = |program: &Program, n: usize| {
        let dot = function::<extern "C" fn(*const f32, *const f32, usize) -> f32>(program, "dot");
        assert_eq!(dot(data.as_ptr(), data.as_ptr(), n), data[..n].iter().map(|x| x * x).sum::<f32>());
    };
    std::thread::scope(|scope| {
        for n in [0, 3, 37, 100] {
            let (jit, shared, check) = (&jit, &shared, &check);
            scope.spawn(move || {
                [shared, &jit.compile_module(crate::builder::dot()).unwrap()].map(|program| check(program, n))
            });
        }
    });
}

/// Each program is likely to get the address of the one before it, which the other thread has just run.
#[test]
fn a_running_thread_sees_code_that_replaces_other_code() {
    let (send, programs) = std::sync::mpsc::channel::<Program>();
    let (answer, answers) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for program in programs {
            let result = function::<extern "C" fn() -> i32>(&program, "f")();
            drop(program);
            answer.send(result).unwrap();
        }
    });
    for round in 0..20 {
        send.send(Jit::new().compile(&format!("define i32 @f() {{\n  ret i32 {round}\n}}")).unwrap()).unwrap();
        assert_eq!(answers.recv(), Ok(round));
    }
}

#[test]
fn symbols_come_from_the_caller_and_the_process() {
    extern "C" fn triple(x: i64) -> i64 {
        3 * x
    }
    static OFFSET: AtomicI64 = AtomicI64::new(1000);
    let ir = "
        @offset = external dso_local global i64
        declare hidden i64 @triple(i64)
        declare double @cbrt(double)
        declare extern_weak void @absent()
        define i64 @f(i128 %a, i128 %b, double %x) {
          %wide = sdiv i128 %a, %b
          %quotient = trunc i128 %wide to i64
          %tripled = call i64 @triple(i64 %quotient)
          %float = call double @cbrt(double %x)
          %root = fptosi double %float to i64
          %offset = load i64, ptr @offset
          %null = ptrtoint ptr @absent to i64
          %s = add i64 %tripled, %root
          %t = add i64 %offset, %null
          %sum = add i64 %s, %t
          ret i64 %sum
        }";
    assert!(Jit::new().compile(ir).unwrap_err().message.contains("\"offset\" was not supplied"));
    let jit = Jit::new().define("triple", triple as *const ()).define("offset", OFFSET.as_ptr().cast());
    let program = jit.compile(ir).unwrap();
    assert_eq!(function::<extern "C" fn(i128, i128, f64) -> i64>(&program, "f")(7 << 80, 1 << 80, 64.0), 1025);
}

#[test]
fn data_and_aliases_live_with_the_code() {
    let ir = "
        @table = constant [2 x ptr] [ptr @count, ptr @step]
        @count = global i32 40
        @step = common global i32 0
        @next = alias i32 (i64), ptr @bump
        define private i32 @bump(i64 %which) {
          %entry = getelementptr ptr, ptr @table, i64 %which
          %counter = load ptr, ptr %entry
          %old = atomicrmw add ptr %counter, i32 1 seq_cst
          ret i32 %old
        }";
    let program = Jit::new().compile(ir).unwrap();
    let next = function::<extern "C" fn(u64) -> i32>(&program, "next");
    assert_eq!([next(0), next(1), next(0), next(1)], [40, 0, 41, 1]);
    // SAFETY: `count` is an `i32`.
    assert_eq!(unsafe { *program.address("count").unwrap().cast::<i32>() }, 42);
    assert_eq!(program.address("bump"), None);
}

#[test]
fn what_cannot_be_loaded_is_refused() {
    let refusal = |ir| Jit::new().compile(ir).unwrap_err().message;
    assert!(refusal("@t = thread_local global i32 0").contains("thread-local"));
    let constructor = "
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @f, ptr null}]
        declare void @f()";
    assert!(refusal(constructor).contains("constructors"));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux {
    use super::*;

    #[test]
    fn a_panic_unwinds_through_generated_code() {
        extern "C-unwind" fn fail() {
            std::panic::resume_unwind(Box::new(7));
        }
        let ir = "define i32 @f(ptr %callback) {\n  call void %callback()\n  ret i32 0\n}";
        let program = Jit::new().compile(ir).unwrap();
        let f = *function::<extern "C-unwind" fn(extern "C-unwind" fn()) -> i32>(&program, "f");
        assert_eq!(std::panic::catch_unwind(|| f(fail)).unwrap_err().downcast_ref(), Some(&7));
    }

    /// QEMU never runs stale instructions, so the test above cannot fail there. But the kernel grants this barrier
    /// only to a process that has registered for it, which here only the JIT does.
    #[cfg(target_arch = "aarch64")]
    #[test]
    fn loading_code_uses_the_barrier_for_all_threads() {
        use rustix::thread::{MembarrierCommand, membarrier};
        Jit::new().compile("define void @f() {\n  ret void\n}").unwrap();
        assert_eq!(membarrier(MembarrierCommand::PrivateExpeditedSyncCore), Ok(()));
    }

    /// The permissions and length of the mapping that holds an address.
    fn mapping(address: *const ()) -> Option<(String, usize)> {
        std::fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
            let fields: Vec<_> =
                line.split([' ', '-']).take(2).map(|hex| usize::from_str_radix(hex, 16).unwrap()).collect();
            let permissions = line.split(' ').nth(1)?[..3].to_owned();
            (fields[0]..fields[1]).contains(&address.addr()).then_some((permissions, fields[1] - fields[0]))
        })
    }

    #[test]
    fn no_page_is_writable_and_executable_and_all_are_freed() {
        const LARGE: usize = 64 << 20;
        let ir = format!(
            "@c = constant [{LARGE} x i8] zeroinitializer\n@v = global i8 1\ndefine void @f() {{\n  ret void\n}}"
        );
        let program = Jit::new().compile(&ir).unwrap();
        let addresses = ["f", "c", "v"].map(|name| program.address(name).unwrap());
        let [code, constant, variable] = addresses.map(|address| mapping(address).unwrap().0);
        // QEMU lists read-only pages as part of the code before them.
        assert_eq!([&*code, &constant[..2], &*variable], ["r-x", "r-", "rw-"]);
        drop(program);
        // Another thread may have mapped something there since, but nothing like this.
        assert!(
            mapping(addresses[1]).is_none_or(|(permissions, length)| !permissions.starts_with("r-") || length < LARGE)
        );
    }

    #[test]
    fn the_perf_map_names_each_function() {
        let jit = Jit::new().perf_map(true);
        let program = jit.compile("define void @\"two\\0Alines\"() {\n  ret void\n}").unwrap();
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        let bytes_of_return = if cfg!(target_arch = "aarch64") { 4 } else { 1 };
        assert!(
            map.ends_with(&format!(
                "{:x} {bytes_of_return} two\\nlines\n",
                program.address("two\nlines").unwrap().addr()
            )),
            "{map}"
        );
    }
}
