//! GDB's interface for JITs. The debugger breaks in a function of a known name, and then reads a list of a known name, in
//! which each entry is an ELF file that describes some code.

#![expect(unsafe_code, reason = "code is loaded here")]

use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use object::elf;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};

use super::Image;

#[repr(C)]
#[derive(Debug)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

// GDB's two names are local symbols, so they do not clash with another JIT's in the same program.
std::arch::global_asm!(
    ".pushsection .text.riffle_tell_debugger,\"ax\",%progbits",
    ".p2align 2",
    ".globl riffle_tell_debugger",
    ".hidden riffle_tell_debugger",
    ".type __jit_debug_register_code,%function",
    "riffle_tell_debugger:",
    "__jit_debug_register_code:",
    "ret",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
    ".pushsection .data.riffle_debugger_list,\"aw\",%progbits",
    ".p2align 3",
    ".globl riffle_debugger_list",
    ".hidden riffle_debugger_list",
    ".type __jit_debug_descriptor,%object",
    "riffle_debugger_list:",
    "__jit_debug_descriptor:",
    ".long 1",
    ".zero 20",
    ".size __jit_debug_descriptor, 24",
    ".popsection",
);

unsafe extern "C" {
    fn riffle_tell_debugger();
    static mut riffle_debugger_list: Descriptor;
}

/// Guards the list and all its entries.
static LOCK: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub struct Registration {
    entry: *mut Entry,
    _file: Vec<u8>,
}

// SAFETY: the entry is only touched under the lock.
unsafe impl Send for Registration {}
// SAFETY: a shared reference offers nothing.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(image: &Image) -> Result<Registration, String> {
        // SAFETY: the range is the image's own, which is mapped and read-only.
        let frames = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(image.frames.start), image.frames.len())
        };
        let file = symbol_file(image, frames).map_err(|error| format!("cannot describe the code to GDB: {error}"))?;
        let entry = Entry { next: null_mut(), previous: null_mut(), file: file.as_ptr(), size: file.len() as u64 };
        let (entry, _lock) = (Box::into_raw(Box::new(entry)), LOCK.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the lock is held, and every entry of the list is alive.
        unsafe {
            (*entry).next = riffle_debugger_list.first;
            if let Some(next) = (*entry).next.as_mut() {
                next.previous = entry;
            }
            riffle_debugger_list.first = entry;
            (riffle_debugger_list.action, riffle_debugger_list.relevant) = (REGISTER, entry);
            riffle_tell_debugger();
        }
        Ok(Registration { entry, _file: file })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: as above. The entry is freed only once it is out of the list.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => riffle_debugger_list.first = next,
            }
            (riffle_debugger_list.action, riffle_debugger_list.relevant) = (UNREGISTER, self.entry);
            riffle_tell_debugger();
            drop(Box::from_raw(self.entry));
        }
    }
}

/// An ELF file with the image's functions and its unwind table, at their addresses in this process.
fn symbol_file(image: &Image, frames: &[u8]) -> object::write::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = Writer::new(object::Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let names = [".text", ".eh_frame"].map(|name| writer.add_section_name(name.as_bytes()));
    let [text, _] = [(); 2].map(|()| writer.reserve_section_index());
    let table_offset = writer.reserve(frames.len(), 8);
    let functions = image.functions.iter().filter(|(.., name)| !name.is_empty() && !name.contains('\0'));
    let symbols: Vec<Sym> = functions
        .map(|(address, size, name)| {
            writer.reserve_symbol_index(Some(text));
            Sym {
                name: Some(writer.add_string(name.as_bytes())),
                section: Some(text),
                st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
                st_other: elf::STV_DEFAULT,
                st_shndx: 0,
                st_value: (address - image.code.start) as u64,
                st_size: *size,
            }
        })
        .collect();
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let e_machine = if cfg!(target_arch = "aarch64") { elf::EM_AARCH64 } else { elf::EM_X86_64 };
    let (os_abi, e_type) = (elf::ELFOSABI_NONE, elf::ET_REL);
    writer.write_file_header(&FileHeader { os_abi, abi_version: 0, e_type, e_machine, e_entry: 0, e_flags: 0 })?;
    writer.write_align(8);
    writer.write(frames);
    writer.write_null_symbol();
    symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    let sections = [(elf::SHT_NOBITS, elf::SHF_EXECINSTR, &image.code), (elf::SHT_PROGBITS, 0, &image.frames)];
    for (name, (sh_type, flags, range)) in names.into_iter().zip(sections) {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type,
            sh_flags: (elf::SHF_ALLOC | flags).into(),
            sh_addr: range.start as u64,
            sh_offset: table_offset as u64,
            sh_size: range.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 8,
            sh_entsize: 0,
        });
    }
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
}
