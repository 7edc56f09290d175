//! Executable memory and symbol lookup on Linux and macOS.

#![expect(unsafe_code, reason = "code is loaded here")]

use std::ffi::{CStr, CString, c_void};
use std::io;

use super::link::Segments;

const APPLE: bool = cfg!(target_vendor = "apple");
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub fn page_size() -> Result<u64, String> {
    // SAFETY: `sysconf` has no preconditions.
    u64::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).map_err(|_| failure("find the page size"))
}

fn failure(action: &str) -> String {
    format!("cannot {action}: {}", io::Error::last_os_error())
}

/// Looks in the process, then in the libraries that compiled code assumes but that the process may not have loaded.
pub fn find_symbol(name: &str) -> Option<usize> {
    const LIBRARIES: [&CStr; 2] = [c"libm.so.6", c"libgcc_s.so.1"];
    let name = CString::new(name).ok()?;
    // SAFETY: the names end in NUL. The libraries are the system's, and are never closed.
    let address = unsafe {
        let names = if APPLE { &[] } else { &LIBRARIES[..] };
        let libraries = names.iter().map(|library| libc::dlopen(library.as_ptr(), libc::RTLD_LAZY));
        let mut handles = std::iter::once(libc::RTLD_DEFAULT).chain(libraries.filter(|handle| !handle.is_null()));
        handles.find_map(|handle| std::ptr::NonNull::new(libc::dlsym(handle, name.as_ptr())))?
    };
    Some(address.as_ptr().expose_provenance())
}

#[derive(Debug)]
pub struct Memory {
    address: usize,
    length: usize,
    frames: Option<usize>,
}

fn pointer(address: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

impl Memory {
    fn map_near(hint: usize, length: usize, protection: i32, flags: i32) -> Result<Memory, String> {
        // SAFETY: without `MAP_FIXED`, a new anonymous mapping disturbs no other.
        let start =
            unsafe { libc::mmap(pointer(hint), length, protection, flags | libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(failure("map memory for code"));
        }
        Ok(Memory { address: start.expose_provenance(), length, frames: None })
    }

    #[cfg(not(target_vendor = "apple"))]
    pub fn map(segments: &Segments) -> Result<Memory, String> {
        Memory::map_near(0, segments.end, READ_WRITE, 0)
    }

    /// `MAP_JIT` takes only a hint for its address, so a hole is opened for it in front of the data.
    #[cfg(target_vendor = "apple")]
    pub fn map(segments: &Segments) -> Result<Memory, String> {
        const ATTEMPTS: usize = 8;
        let length = segments.read_only;
        for _ in 0..ATTEMPTS {
            let mut data = Memory::map_near(0, segments.end, READ_WRITE, 0)?;
            let hole = data.address;
            drop(Memory { address: hole, length, frames: None });
            (data.address, data.length) = (hole + length, data.length - length);
            let mut code = Memory::map_near(hole, length, READ_WRITE | libc::PROT_EXEC, libc::MAP_JIT)?;
            if code.address == hole {
                code.length += data.length;
                std::mem::forget(data);
                return Ok(code);
            }
        }
        Err("cannot map code next to its data".into())
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// Lets `write` fill the new mapping, then gives each segment its final protection. After that, any
    /// thread may run the code.
    pub fn fill(
        &mut self,
        segments: &Segments,
        write: impl FnOnce(usize, &mut [u8]) -> Result<(), String>,
    ) -> Result<(), String> {
        set_thread_writable(true);
        // SAFETY: the mapping is this long, zeroed and writable, and nothing else refers to it yet.
        let written =
            write(self.address, unsafe { std::slice::from_raw_parts_mut(pointer(self.address).cast(), self.length) });
        set_thread_writable(false);
        written?;
        synchronize_caches(self.address, segments.read_only);
        if !APPLE {
            self.protect(0, segments.read_only, libc::PROT_READ | libc::PROT_EXEC)?;
        }
        self.protect(segments.read_only, segments.writable, libc::PROT_READ)?;
        synchronize_threads()
    }

    fn protect(&self, start: usize, end: usize, protection: i32) -> Result<(), String> {
        // SAFETY: these are whole pages of our own mapping.
        let failed =
            start < end && unsafe { libc::mprotect(pointer(self.address + start), end - start, protection) } != 0;
        if failed { Err(failure("protect memory for code")) } else { Ok(()) }
    }

    /// Shows the unwinder the table at this offset. Only GCC's takes a whole table.
    pub fn register_frames(&mut self, offset: usize) {
        if cfg!(target_env = "gnu") {
            // SAFETY: the table ends in a zero length, and stays mapped until it is withdrawn.
            unsafe { __register_frame(pointer(*self.frames.insert(self.address + offset))) };
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the table was registered and the pages are ours. Callers of the code vouch that none still runs.
        unsafe {
            if let Some(table) = self.frames {
                __deregister_frame(pointer(table));
            }
            libc::munmap(pointer(self.address), self.length);
        }
    }
}

unsafe extern "C" {
    fn __register_frame(table: *const c_void);
    fn __deregister_frame(table: *const c_void);
}

/// On macOS each thread sees `MAP_JIT` pages as either writable or executable.
#[cfg(target_vendor = "apple")]
fn set_thread_writable(writable: bool) {
    // SAFETY: it changes only this thread's view, and this thread runs no generated code meanwhile.
    unsafe { libc::pthread_jit_write_protect_np((!writable).into()) }
}

#[cfg(not(target_vendor = "apple"))]
fn set_thread_writable(_writable: bool) {}

#[cfg(target_vendor = "apple")]
fn synchronize_caches(start: usize, length: usize) {
    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut c_void, length: usize);
    }
    // SAFETY: the range is mapped.
    unsafe { sys_icache_invalidate(pointer(start), length) }
}

/// Makes every thread discard the instructions that it has already fetched. The caches are maintained for all cores,
/// but an `isb` acts on one, and the new code may be at the address of code that another core has just run.
///
/// Registering again costs little, and spares global state. A kernel without the command gets an error, as nothing
/// else is sure to interrupt the other cores: on Arm, `mprotect` does not.
#[cfg(all(target_arch = "aarch64", not(target_vendor = "apple")))]
fn synchronize_threads() -> Result<(), String> {
    use rustix::thread::{MembarrierCommand, membarrier};
    membarrier(MembarrierCommand::RegisterPrivateExpeditedSyncCore)
        .and_then(|()| membarrier(MembarrierCommand::PrivateExpeditedSyncCore))
        .map_err(|error| format!("cannot show new code to all threads with `membarrier`, from Linux 4.16: {error}"))
}

/// macOS has no `membarrier`. To read a thread's registers the kernel must interrupt it, which has the same effect.
#[cfg(target_vendor = "apple")]
fn synchronize_threads() -> Result<(), String> {
    const ARM_THREAD_STATE64: i32 = 6;
    const STATE_WORDS: usize = 68;
    unsafe extern "C" {
        static mach_task_self_: u32;
        fn task_threads(task: u32, threads: *mut *mut u32, count: *mut u32) -> i32;
        fn thread_get_state(thread: u32, flavor: i32, state: *mut u32, words: *mut u32) -> i32;
        fn mach_port_deallocate(task: u32, port: u32) -> i32;
        fn vm_deallocate(task: u32, address: usize, bytes: usize) -> i32;
    }
    let (mut threads, mut count) = (std::ptr::null_mut(), 0);
    // SAFETY: the kernel gives a list of `count` ports, each of which is released once, as is the list.
    unsafe {
        if task_threads(mach_task_self_, &mut threads, &mut count) != 0 {
            return Err("cannot list the threads that must see new code".into());
        }
        for &thread in std::slice::from_raw_parts(threads, count as usize) {
            let (mut state, mut words) = ([0; STATE_WORDS], STATE_WORDS as u32);
            // This fails for a thread that has ended, which runs nothing more.
            thread_get_state(thread, ARM_THREAD_STATE64, state.as_mut_ptr(), &mut words);
            mach_port_deallocate(mach_task_self_, thread);
        }
        vm_deallocate(mach_task_self_, threads.addr(), count as usize * size_of::<u32>());
    }
    Ok(())
}

/// Cleans the data cache and invalidates the instruction cache over new code, a line at a time.
#[cfg(all(target_arch = "aarch64", not(target_vendor = "apple")))]
fn synchronize_caches(start: usize, length: usize) {
    use std::arch::asm;
    // SAFETY: the range is mapped, and Linux lets programs read the cache type and maintain the caches.
    unsafe {
        let cache_type: u64;
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack));
        let lines = |log_words: u64| (start..start + length).step_by(4 << (log_words & 15));
        lines(cache_type >> 16).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", options(nostack));
        lines(cache_type).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", "isb", options(nostack));
    }
}

/// An x86 core's instruction cache follows every store.
#[cfg(target_arch = "x86_64")]
fn synchronize_caches(_start: usize, _length: usize) {}

/// The pages are newly mapped, and unmapping any code that was there has interrupted every core that ran it.
#[cfg(target_arch = "x86_64")]
fn synchronize_threads() -> Result<(), String> {
    Ok(())
}
