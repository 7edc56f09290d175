//! What surrounds each pass: threads, the observer, verification in debug builds, and turning a panic into an error.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use riffle_codegen::emit::Code;
use riffle_ir::{Context, Function, Module, verify};
use riffle_simplify::Blame;

use crate::Error;

/// Below this much text, starting threads takes longer than they save.
const LEAST_PARALLEL_BYTES: usize = 1 << 16;

/// Is told of each pass when it has run.
pub type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// A pass that has just run.
pub struct Event<'a> {
    /// Its name.
    pub pass: &'static str,
    /// The time since the event before, without the observer's own.
    pub elapsed: Duration,
    /// What it left.
    pub subject: Subject<'a>,
}

/// The result of a pass, as far as it can be shown.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A function's IR.
    Ir(&'a Function, &'a Context),
    /// The name and the machine IR of a function.
    Machine(&'a str, &'a dyn std::fmt::Debug),
    /// The name and the finished code of a function.
    Code(&'a str, &'a Code),
    /// The pass works on the module as a whole.
    Opaque,
}

impl Event<'_> {
    /// The function that the event shows, if it shows one.
    pub fn function_name(&self) -> Option<&str> {
        match self.subject {
            Subject::Ir(func, cx) => Some(&cx[func.symbol].name),
            Subject::Machine(name, _) | Subject::Code(name, _) => Some(name),
            Subject::Opaque => None,
        }
    }

    /// That function, as IR, machine IR or assembly.
    pub fn text(&self) -> String {
        match self.subject {
            Subject::Ir(func, cx) => riffle_text::print_function(func, cx),
            Subject::Machine(_, func) => format!("{func:?}"),
            Subject::Code(_, code) => code.listing(".L").iter().flat_map(|line| ["  ", line, "\n"]).collect(),
            Subject::Opaque => String::new(),
        }
    }
}

pub(super) struct Runner<'a> {
    pool: Option<rayon::ThreadPool>,
    /// With the time at which it last returned.
    observer: Option<(Observer<'a>, Mutex<Instant>)>,
}

impl<'a> Runner<'a> {
    pub fn new(threads: usize, text_bytes: usize, observer: Option<Observer<'a>>) -> Self {
        let parallel = threads != 1 && text_bytes >= LEAST_PARALLEL_BYTES && observer.is_none();
        // If the system has no threads to give, this one serves.
        let pool = parallel.then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok()).flatten();
        Runner { pool, observer: observer.map(|observer| (observer, Mutex::new(Instant::now()))) }
    }

    pub fn is_parallel(&self) -> bool {
        self.pool.is_some()
    }

    pub fn announce(&self, pass: &'static str, subject: Subject<'_>) {
        if let Some((observer, clock)) = &self.observer {
            let mut since = clock.lock().unwrap_or_else(PoisonError::into_inner);
            observer(Event { pass, elapsed: since.elapsed(), subject });
            *since = Instant::now();
        }
    }

    /// Runs a step that shares its own work among the current pool's threads.
    pub fn on_module<T: Send>(
        &self,
        pass: &'static str,
        run: impl FnOnce() -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let result = guarded(pass, None, || match &self.pool {
            Some(pool) => pool.install(run),
            None => run(),
        })?;
        self.announce(pass, Subject::Opaque);
        Ok(result)
    }

    /// Works on every function. Of several errors, the first in the text is returned.
    pub fn on_each<T: Send>(
        &self,
        module: &mut Module,
        work: impl Fn(&mut Function, &Context) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let Module { cx, functions } = module;
        let work = |func| work(func, cx);
        match &self.pool {
            Some(pool) => pool
                .install(|| functions.par_iter_mut().with_max_len(1).map(work).collect::<Vec<_>>())
                .into_iter()
                .collect(),
            None => functions.iter_mut().map(work).collect(),
        }
    }

    /// Runs a pass from IR to IR.
    pub fn step<T>(
        &self,
        pass: &'static str,
        func: &mut Function,
        cx: &Context,
        run: impl FnOnce(&mut Function) -> Result<T, Error>,
    ) -> Result<T, Error> {
        guarded(pass, Some(&cx[func.symbol].name), || {
            let result = run(func)?;
            self.after(pass, func, cx);
            Ok(result)
        })
    }

    /// Follows a pass from IR to IR, inside `step` or `on_module`.
    pub fn after(&self, pass: &'static str, func: &Function, cx: &Context) {
        self.announce(pass, Subject::Ir(func, cx));
        if cfg!(debug_assertions)
            && pass != "verify"
            && let Err(fault) = verify::verify_function(func, cx)
        {
            let error = Error::internal(
                pass,
                Some(&cx[func.symbol].name),
                &format!("its output is invalid: {}", fault.message),
            );
            resume_unwind(Box::new(error.at(fault.line)));
        }
    }
}

/// Nothing that `run` touched is used after a panic, since the error ends the compilation.
pub(super) fn guarded<T>(
    pass: &str,
    function: Option<&str>,
    run: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let (pass, function, panic) = match panic.downcast_ref::<Blame>() {
            Some(Blame { pass, function, payload }) => (*pass, Some(&**function), payload),
            None => (pass, function, &panic),
        };
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let internal = || Error::internal(pass, function, message.unwrap_or("a panic"));
        Err(panic.downcast_ref::<Error>().cloned().unwrap_or_else(internal))
    })
}
