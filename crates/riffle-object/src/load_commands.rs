//! Adds `LC_LINKER_OPTION` commands, which the `object` crate cannot write, to a finished Mach-O object. They go after
//! the other load commands, so everything that follows moves, and each file offset with it.

use object::macho::{self, LoadCommand, MachHeader64, Section64, SegmentCommand64, SymtabCommand};
use object::{LittleEndian as LE, U32, pod};

use crate::notes::terminated;

/// The size of every load command is a multiple of this, so what follows them stays aligned.
const COMMAND_ALIGNMENT: usize = 8;

pub(crate) fn add_linker_options(file: &mut Vec<u8>, options: &[Vec<String>]) -> Result<(), String> {
    let commands: Vec<u8> = options.iter().flat_map(|words| command(words)).collect();
    let end = make_room(file, options.len() as u32, commands.len() as u32)
        .map_err(|()| "cannot add linker options to the object")?;
    file.splice(end..end, commands);
    Ok(())
}

fn command(words: &[String]) -> Vec<u8> {
    let text = terminated(words);
    let size = (size_of::<macho::LinkerOptionCommand<LE>>() + text.len()).next_multiple_of(COMMAND_ALIGNMENT);
    let mut command = [macho::LC_LINKER_OPTION, size as u32, words.len() as u32].map(u32::to_le_bytes).concat();
    command.extend(text);
    command.resize(size, 0);
    command
}

/// Updates the headers for `count` more commands of `bytes` in all, and gives the offset at which those go.
fn make_room(file: &mut [u8], count: u32, bytes: u32) -> Result<usize, ()> {
    // An offset of zero stands for a part that the file does not have.
    let shift = |offset: &mut U32<LE>| {
        if offset.get(LE) != 0 {
            offset.set(LE, offset.get(LE) + bytes);
        }
    };
    let (header, _) = pod::from_bytes_mut::<MachHeader64<LE>>(file)?;
    let present = header.ncmds.get(LE);
    header.ncmds.set(LE, present + count);
    header.sizeofcmds.set(LE, header.sizeofcmds.get(LE) + bytes);
    let mut position = size_of::<MachHeader64<LE>>();
    for _ in 0..present {
        let rest = &mut file[position..];
        let &LoadCommand { cmd, cmdsize } = pod::from_bytes::<LoadCommand<LE>>(rest)?.0;
        if cmd.get(LE) == macho::LC_SEGMENT_64 {
            let (segment, rest) = pod::from_bytes_mut::<SegmentCommand64<LE>>(rest)?;
            segment.fileoff.set(LE, segment.fileoff.get(LE) + u64::from(bytes));
            for section in pod::slice_from_bytes_mut::<Section64<LE>>(rest, segment.nsects.get(LE) as usize)?.0 {
                shift(&mut section.offset);
                shift(&mut section.reloff);
            }
        } else if cmd.get(LE) == macho::LC_SYMTAB {
            let (table, _) = pod::from_bytes_mut::<SymtabCommand<LE>>(rest)?;
            shift(&mut table.symoff);
            shift(&mut table.stroff);
        }
        position += cmdsize.get(LE) as usize;
    }
    Ok(position)
}
