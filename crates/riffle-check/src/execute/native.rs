//! Runs calls as machine code, natively or under QEMU.
//!
//! The object under test is linked with a small C driver and with thunks that clang compiles, so that both sides of
//! the calling convention come from different compilers. One process then serves all the calls.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use riffle_interp::Datum;
use riffle_ir::{Callee, Context, Function, GlobalKind, Module, ModuleAssembly, Symbol};
use rustc_hash::FxHashMap;

use super::thunks::{carrier, turn_into_callers};
use super::{ARENA, Call, Effects, MAX_BUFFERS, ROOM, exported_name, reachable, watched_variables};
use riffle_pipeline::Settings;
use riffle_pipeline::{Architecture, Emit, Error, Pipeline, tools};

/// How long one call may take.
const SECONDS_PER_CALL: u32 = 20;

/// Reads calls from standard input and answers on standard output. It runs as a constructor, since the object under
/// test may have a `main`. A request is five words (the thunk's number, the sizes of the arguments and of the result,
/// the number of buffers, and whether the call needs a process of its own), the arguments, and each buffer's address,
/// size and bytes. A reply is a status and, if that is 0, the result, the buffers and the watched variables.
const DRIVER: &str = r#"
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MARGIN = 256, FILL = 0xa5, OUTSIDE = 1000 };
struct span { unsigned char *start; uint64_t size; };
extern void (*const riffle_thunks[])(void *, void *);
extern const struct span riffle_watched[];
static struct span buffers[MAX_BUFFERS];
static unsigned char mapped[MAX_BUFFERS], signal_stack[1 << 17];
static sigjmp_buf escape;

static void stop(int number) { siglongjmp(escape, number); }
static void get(void *to, size_t size) { if (fread(to, 1, size, stdin) != size) _exit(fflush(stdout)); }

/* Fills the bytes around a buffer, or counts those that have changed since. */
static int margins(int index, int fill) {
    unsigned char *room = (unsigned char *)ARENA + (2 * index + 1) * ROOM, *start = buffers[index].start;
    unsigned char *end = start + buffers[index].size;
    int changed = 0;
    if (!mapped[index] && mmap(room, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0) != room)
        perror("mmap"), _exit(1);
    mapped[index] = 1;
    for (unsigned char *at = start - MARGIN; at < end + MARGIN; at++) {
        if (at == start) at = end;
        if (at < room || at >= room + ROOM) continue;
        if (fill) *at = FILL; else changed += *at != FILL;
    }
    return changed;
}

static void answer(uint64_t *head, void *arguments, void *result) {
    int number = sigsetjmp(escape, 1);
    if (!number) alarm(SECONDS), riffle_thunks[head[0]](arguments, result);
    alarm(0);
    uint64_t status = number;
    for (int index = 0; index < head[3] && !status; index++) status = margins(index, 0) ? OUTSIDE : 0;
    fwrite(&status, 8, 1, stdout);
    if (status) return;
    fwrite(result, 1, head[2], stdout);
    for (int index = 0; index < head[3]; index++) fwrite(buffers[index].start, 1, buffers[index].size, stdout);
    for (const struct span *span = riffle_watched; span->start; span++) fwrite(span->start, 1, span->size, stdout);
}

__attribute__((constructor)) static void serve(void) {
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, 0);
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT, SIGFPE, SIGALRM};
    for (int index = 0; index < 7; index++)
        sigaction(signals[index], &(struct sigaction){.sa_handler = stop, .sa_flags = SA_ONSTACK}, 0);
    for (uint64_t head[5];;) {
        get(head, sizeof head);
        void *arguments = malloc(head[1] + 1), *result = calloc(head[2] + 1, 1);
        get(arguments, head[1]);
        for (int index = 0; index < head[3]; index++) {
            get(&buffers[index], sizeof(struct span));
            margins(index, 1);
            get(buffers[index].start, buffers[index].size);
        }
        if (!head[4]) answer(head, arguments, result);
        else if (fflush(stdout), fork()) wait(0);
        else answer(head, arguments, result), _exit(fflush(stdout));
        free(arguments), free(result);
    }
}

__attribute__((weak)) int main(void) { return 1; }
"#;

/// Why machine code gave no result: a signal's number, or the driver's own code for a stray store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crash(u64);

impl fmt::Display for Crash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            4 => out.write_str("it has an instruction that this CPU lacks"),
            7 | 10 | 11 => out.write_str("it touches memory that it was not given"),
            14 => write!(out, "it is still running after {SECONDS_PER_CALL} seconds"),
            1000 => out.write_str("it writes outside a buffer"),
            signal => write!(out, "it dies of signal {signal}"),
        }
    }
}

/// The compiled driver. Making one takes a run of clang, so keep it for many modules; threads may share it.
pub struct Rig {
    architecture: Architecture,
    folder: Arc<tempfile::TempDir>,
    /// IR that clang compiles into each program.
    library: String,
}

pub(super) fn scratch_error(error: std::io::Error) -> Error {
    Error::new(format!("cannot use a temporary file: {error}"))
}

impl Rig {
    /// Fails if clang is missing, or the libraries for the architecture are.
    pub fn new(architecture: Architecture) -> Result<Rig, Error> {
        let folder = tempfile::tempdir().map_err(scratch_error)?.into();
        let rig = Rig { architecture, folder, library: String::new() };
        let constants = [
            ("ARENA", ARENA),
            ("ROOM", ROOM),
            ("MAX_BUFFERS", MAX_BUFFERS as u64),
            ("SECONDS", SECONDS_PER_CALL.into()),
        ];
        let mut clang = tools::clang(architecture)?;
        clang.args(constants.map(|(name, value)| format!("-D{name}={value}L")));
        tools::output(clang.args(["-O1", "-w", "-c", "-x", "c", "-", "-o"]).arg(rig.driver()), DRIVER.as_bytes())?;
        Ok(rig)
    }

    /// A rig whose programs also have clang's code for the IR `library`, which may call the object and be called by it.
    pub fn with_library(&self, library: String) -> Rig {
        Rig { architecture: self.architecture, folder: self.folder.clone(), library }
    }

    /// That of the code which it runs.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    fn driver(&self) -> PathBuf {
        self.folder.path().join("driver.o")
    }

    /// Makes the calls on `object`, which was compiled from `text`, on a CPU like `cpu`.
    pub fn run(
        &self,
        text: &str,
        object: &[u8],
        cpu: Option<&str>,
        calls: &[&Call],
    ) -> Result<Vec<Result<Effects, Crash>>, Error> {
        let mut callers = riffle_text::parse(text)?;
        let stateful = stateful_functions(&callers, calls);
        let watched = watched_variables(&callers.cx);
        let thunks = turn_into_callers(&mut callers, calls, &watched);
        let folder = tempfile::tempdir_in(self.folder.path()).map_err(scratch_error)?;
        let program = self.link(folder.path(), &callers, object)?;

        let cx = &callers.cx;
        let mut requests = Vec::new();
        for call in calls {
            let arguments = call.packed_arguments(cx);
            let head = [
                thunks[&call.function],
                arguments.len() as u64,
                cx.types.store_size(carrier(call.result_type(cx))),
                call.buffers.len() as u64,
                stateful[&call.function].into(),
            ];
            requests.extend(head.into_iter().flat_map(u64::to_le_bytes).chain(arguments));
            for buffer in &call.buffers {
                requests.extend([buffer.address, buffer.bytes.len() as u64].into_iter().flat_map(u64::to_le_bytes));
                requests.extend_from_slice(&buffer.bytes);
            }
        }
        let replies = tools::output(&mut tools::runner(self.architecture, &program, cpu)?, &requests)?;
        let mut replies = &replies[..];
        let read = calls.iter().map(|call| read_reply(&mut replies, call, cx, &watched));
        read.collect::<Option<_>>().ok_or_else(|| Error::new("the machine code ended the program that was calling it"))
    }

    fn link(&self, folder: &Path, callers: &Module, object: &[u8]) -> Result<PathBuf, Error> {
        let [program, under_test] = ["program", "code.o"].map(|name| folder.join(name));
        fs::write(&under_test, object).map_err(scratch_error)?;
        let mut linker = tools::linker(self.architecture, &program)?;
        // What the module only declares is never reached: the interpreter would have refused the input.
        // Linux's loader would still look for it, so the program does without the loader.
        linker.args(if cfg!(target_os = "macos") {
            &["-Wl,-undefined,dynamic_lookup"][..]
        } else {
            &["-Wl,--unresolved-symbols=ignore-all", "-static"]
        });
        if !self.library.is_empty() {
            let library = folder.join("library.ll");
            fs::write(&library, &self.library).map_err(scratch_error)?;
            linker.arg(library);
        }
        // LLVM's quick selectors disagree with its main one on how some odd vectors are passed.
        linker
            .args(["-fno-global-isel", "-mllvm", "-fast-isel=0"])
            .arg(self.driver())
            .arg(under_test)
            .args(["-x", "ir", "-", "-lm"]);
        tools::output(&mut linker, riffle_text::print(callers).as_bytes())?;
        Ok(program)
    }
}

impl Call {
    /// Whether the module has assembly, which neither the JIT nor the interpreter runs, and a program can make the call.
    pub fn needs_program(&self, module: &Module) -> bool {
        let has_instructions = |func: &Function| {
            let mut callees = func.insts().filter_map(|value| Some(&func[func[value].op.call()?].callee));
            callees.any(|callee| matches!(callee, Callee::Asm(assembly) if !assembly.is_blank()))
        };
        exported_name(&module.cx, self.function).is_some()
            && (ModuleAssembly::has_code(&module.cx.assembly) || module.functions.iter().any(has_instructions))
    }

    /// Compiles `text`, links it into a program, and makes the call there.
    pub fn make_in_program(&self, settings: &Settings, text: &str) -> Result<Effects, Error> {
        let (pipeline, mut module) = Pipeline::read(settings, text, None)?;
        let object = pipeline.compile(&mut module, Emit::Object)?.bytes;
        let rig = Rig::new(pipeline.architecture())?;
        let outcome = rig.run(text, &object, settings.cpu.as_deref(), &[self])?.remove(0);
        outcome.map_err(|crash| Error::new(format!("the call does not return: {crash}")))
    }
}

/// Whether each function that is called can reach a variable, which its next call must find as new.
fn stateful_functions(module: &Module, calls: &[&Call]) -> FxHashMap<Symbol, bool> {
    let bodies: FxHashMap<Symbol, _> = module.functions.iter().map(|func| (func.symbol, func)).collect();
    let is_mutable = |symbol: &Symbol| matches!(module.cx[*symbol].kind, GlobalKind::Variable { constant: false, .. });
    let mut stateful = FxHashMap::default();
    for call in calls {
        let reached = || reachable(call.function, &module.cx, |symbol| bodies.get(&symbol).copied());
        stateful.entry(call.function).or_insert_with(|| reached().iter().any(is_mutable));
    }
    stateful
}

fn read_reply(
    replies: &mut &[u8],
    call: &Call,
    cx: &Context,
    watched: &[(Symbol, u64)],
) -> Option<Result<Effects, Crash>> {
    let mut take = |size: u64| replies.split_off(..size as usize);
    let status = u64::from_le_bytes(take(8)?.try_into().ok()?);
    if status != 0 {
        return Some(Err(Crash(status)));
    }
    let ty = carrier(call.result_type(cx));
    let result = Datum::from_bytes(ty, &cx.types, take(cx.types.store_size(ty))?);
    let sizes =
        call.buffers.iter().map(|buffer| buffer.bytes.len() as u64).chain(watched.iter().map(|&(_, size)| size));
    let memory = sizes.map(|size| Some(take(size)?.iter().copied().map(Some).collect())).collect::<Option<_>>()?;
    Some(Ok(Effects { result, memory }))
}
