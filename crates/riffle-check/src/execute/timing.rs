//! Times a call in this process: as Riffle's scalar code, as its vector code, and as clang's.
//!
//! A sample is a batch of calls, each on its own copy of the buffers, which together fit the first-level cache if they
//! can. The copies are filled again before each sample, so no call sees its own output. The builds take turns, so that a
//! busy host slows them all, and interruptions only add time, so a figure is the mean of the quickest third.

#![expect(unsafe_code, reason = "code is loaded and called here")]

use std::any::Any;
use std::time::{Duration, Instant};

use riffle_interp::Lane;
use riffle_ir::{Context, Module, Type};
use riffle_pipeline::tools::{self, Tool};
use riffle_pipeline::{Architecture, Error, Pipeline, Settings};

use super::in_process::{Frame, Thunk};
use super::native::scratch_error;
use super::thunks::turn_into_callers;
use super::{Call, Effects, exported_name, lane_at, lane_types, public_name, show_memory};
use crate::compare::is_close;
use crate::reach::Reach;

/// The buffers of a batch stay within this, which leaves room for the stack in a cache of 32 KiB.
const BATCH_BYTES: usize = 24 << 10;
const MOST_CALLS_IN_BATCH: usize = 64;
/// How long all builds are sampled for, unless their least number of turns takes longer.
const DURATION: Duration = Duration::from_millis(400);
const LEAST_TURNS: usize = 3;
/// A turn is long enough for predictors and the clock's speed to settle.
const TURN: Duration = Duration::from_millis(2);

/// One way to compile the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// By Riffle, without its vectorizers.
    Scalar,
    /// By Riffle, with them.
    Vector,
    /// By `clang -O3`, for the same core.
    Clang,
}

/// What was found for one build.
#[derive(Clone, Debug)]
pub struct Timing {
    /// Which.
    pub build: Build,
    /// For one call.
    pub nanoseconds: f64,
    /// The first thing that it does otherwise than the scalar code, in words.
    pub difference: Option<String>,
}

/// A build in memory, behind a thunk that is the same for all.
struct Entrant {
    thunk: Thunk,
    _code: Box<dyn Any>,
}

impl Call {
    /// Times each build of `text`, of which `module` is the parse. Clang's is left out if clang is not installed.
    ///
    /// # Safety
    ///
    /// The IR must have defined behaviour for this call, however often it is made.
    pub unsafe fn time(&self, settings: &Settings, text: &str, module: &Module) -> Result<Vec<Timing>, Error> {
        let (cx, settings) = (&module.cx, settings.clone().for_this_process());
        let name = public_name(cx, self.function);
        if exported_name(cx, self.function).is_none() {
            return Err(Error::new(format!("`{name}` is not exported, so it has no code of its own to time")));
        }
        let mut builds = vec![Build::Scalar, Build::Vector];
        builds.extend(Tool::Clang.find().map(|_| Build::Clang));
        let entrants = builds.iter().map(|&build| self.entrant(build, &settings, text, name));
        let entrants: Vec<Entrant> = entrants.collect::<Result<_, _>>()?;
        let effects_of = |entrant: &Entrant| {
            let mut frame = Frame::new(self, cx);
            frame.enter(entrant.thunk);
            frame.effects()
        };
        let effects: Vec<Effects> = entrants.iter().map(effects_of).collect();
        let bodies = module.functions.iter().map(|func| (func.symbol, func.clone())).collect();
        let inexact = Reach::from(self.function, cx, &bodies).inexact;
        let timing = |((build, nanoseconds), found)| Timing {
            build,
            nanoseconds,
            difference: self.difference(cx, &effects[0], found, inexact),
        };
        Ok(builds.into_iter().zip(self.race(cx, &entrants)).zip(&effects).map(timing).collect())
    }

    fn entrant(&self, build: Build, settings: &Settings, text: &str, name: &str) -> Result<Entrant, Error> {
        let (address, code) = match build {
            Build::Scalar => {
                by_riffle(&Settings { vectorize_loops: false, vectorize_slp: false, ..settings.clone() }, text, name)
            }
            Build::Vector => by_riffle(settings, text, name),
            Build::Clang => by_clang(settings, text, name),
        }?;
        let mut callers = riffle_text::parse(text)?;
        turn_into_callers(&mut callers, &[self], &[]);
        let resolve = |wanted: &str| (wanted == name).then_some(address);
        let (image, _) = Pipeline::adopt(settings, &mut callers, None)?.load(&mut callers, resolve)?;
        let table = image.address("riffle_thunks").ok_or_else(not_loaded)?;
        // SAFETY: the table starts with this call's thunk.
        let thunk = unsafe { *std::ptr::with_exposed_provenance::<Thunk>(table) };
        Ok(Entrant { thunk, _code: Box::new((image, code)) })
    }

    /// The nanoseconds for a call of each entrant.
    fn race(&self, cx: &Context, entrants: &[Entrant]) -> Vec<f64> {
        let bytes: usize = self.buffers.iter().map(|buffer| buffer.bytes.len()).sum();
        let calls = (BATCH_BYTES / bytes.max(1)).clamp(1, MOST_CALLS_IN_BATCH);
        let mut frames: Vec<Frame> = (0..calls).map(|_| Frame::new(self, cx)).collect();
        let (mut samples, mut idle) = (vec![Vec::new(); entrants.len()], Vec::new());
        let (start, mut turns) = (Instant::now(), 0);
        while turns < LEAST_TURNS || start.elapsed() < DURATION {
            for (entrant, samples) in entrants.iter().zip(&mut samples) {
                let turn = Instant::now();
                loop {
                    frames.iter_mut().for_each(Frame::fill);
                    idle.push(Instant::now().elapsed());
                    let batch = Instant::now();
                    frames.iter_mut().for_each(|frame| frame.enter(entrant.thunk));
                    samples.push(batch.elapsed());
                    if turn.elapsed() >= TURN {
                        break;
                    }
                }
            }
            turns += 1;
        }
        let reading_the_clock = usual_nanoseconds(idle);
        let per_call = |samples| (usual_nanoseconds(samples) - reading_the_clock).max(1.0) / calls as f64;
        samples.into_iter().map(per_call).collect()
    }

    fn difference(&self, cx: &Context, expected: &Effects, found: &Effects, inexact: bool) -> Option<String> {
        // Each build has its own variables and heap blocks.
        let is_private = |address: u128| {
            address != 0 && self.buffers.iter().all(|buffer| buffer.offset_of(address as u64).is_none())
        };
        let agree = |ty: Type, a: &Lane, b: &Lane| {
            let [x, y] = [a, b].map(|lane| lane.as_ref().map_or(0, |bits| bits.low()));
            a == b || ty.is_float() && is_close(ty, x, y, inexact) || ty.is_ptr() && is_private(x) && is_private(y)
        };
        let ty = self.result_type(cx);
        let mut lanes = lane_types(cx, ty).zip(expected.result.0.iter().zip(&found.result.0));
        if !lanes.all(|(ty, (a, b))| agree(ty, a, b)) {
            let [found, expected] = [found, expected].map(|effects| self.show_value(&effects.result, ty, cx));
            return Some(format!("the result is {found}, not {expected}"));
        }
        expected.memory.iter().zip(&found.memory).enumerate().find_map(|(index, (expected, found))| {
            let (name, lane) = self.describe_memory(index, cx);
            let mut pairs = expected.chunks(lane.bytes() as usize).zip(found.chunks(lane.bytes() as usize)).enumerate();
            let (at, (a, b)) = pairs.find(|(_, (a, b))| a != b && !agree(lane, &lane_at(a), &lane_at(b)))?;
            let [found, expected] = [b, a].map(|bytes| show_memory(bytes, lane).replace(['[', ']'], ""));
            Some(format!("element {at} of {name} is {found}, not {expected}"))
        })
    }
}

fn usual_nanoseconds(mut samples: Vec<Duration>) -> f64 {
    samples.sort_unstable();
    let quickest = &samples[..samples.len().div_ceil(3)];
    quickest.iter().sum::<Duration>().as_nanos() as f64 / quickest.len() as f64
}

fn not_loaded() -> Error {
    Error::new("the function was not loaded")
}

/// The function's address, and what keeps it in memory.
type Loaded = Result<(usize, Box<dyn Any>), Error>;

fn by_riffle(settings: &Settings, text: &str, name: &str) -> Loaded {
    let (pipeline, mut module) = Pipeline::read(settings, text, None)?;
    let (image, _) = pipeline.load(&mut module, |_| None)?;
    Ok((image.address(name).ok_or_else(not_loaded)?, Box::new(image)))
}

fn by_clang(settings: &Settings, text: &str, name: &str) -> Loaded {
    let folder = tempfile::tempdir().map_err(scratch_error)?;
    let path = folder.path().join("clang.so");
    let mut clang = tools::clang(Architecture::HOST.unwrap_or_default())?;
    clang
        .args(settings.clang_flags()?)
        .args(["-O3", "-w", "-shared", "-fPIC", "-x", "ir", "-", "-lm", "-o"])
        .arg(&path);
    if cfg!(target_os = "linux") {
        // Code that was meant for an executable takes its own definitions to be final.
        clang.arg("-Wl,-Bsymbolic");
    }
    // In LLVM a function's own core overrides the flag, and clang marks every function `optnone` unless it has `-O`.
    let is_group = |line: &str| line.starts_with("attributes #");
    let freed = |line: &str| line.replace("-cpu\"=", "-cpu-as-written\"=").replace(" optnone", "");
    let text: String =
        text.split_inclusive('\n').map(|line| if is_group(line) { freed(line) } else { line.into() }).collect();
    tools::output(&mut clang, text.as_bytes())?;
    let failure = |error: libloading::Error| Error::new(format!("cannot load clang's code: {error}"));
    // SAFETY: the library holds only the module, which the caller vouches for and whose constructors the JIT refuses.
    let library = unsafe { libloading::Library::new(&path) }.map_err(failure)?;
    // SAFETY: any symbol may be read as an address.
    let address = *unsafe { library.get::<*const ()>(name.as_bytes()) }.map_err(failure)?;
    Ok((address.expose_provenance(), Box::new(library)))
}
