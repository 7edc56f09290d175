//! From the bytes of a file to text.

use riffle::Error;

const BITCODE: &str = "LLVM bitcode, and Riffle reads text: convert it with `llvm-dis`, or give clang `-S -emit-llvm`";
const OBJECT: &str = "compiled code, not LLVM IR: give clang `-S -emit-llvm`, or give Riffle the C source";

/// The first bytes of files that get mistaken for IR, and what each is.
const MISTAKES: [(&[u8], &str); 5] = [
    (b"BC\xc0\xde", BITCODE),
    (b"\xde\xc0\x17\x0b", BITCODE),
    (b"\x7fELF", OBJECT),
    (b"\xcf\xfa\xed\xfe", OBJECT),
    (b"!<arch>\n", OBJECT),
];

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The error for anything else says what the file seems to be.
pub fn decode(bytes: Vec<u8>) -> Result<String, Error> {
    if let Some((_, what)) = MISTAKES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(Error::new(format!("this is {what}")));
    }
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        [0, ..] | [_, 0, ..] => {
            return Err(Error::new("this is binary, or UTF-16 without a byte-order mark: save it as UTF-8"));
        }
        _ if !bytes.contains(&b'\n') && bytes.contains(&b'\r') => {
            return decode(bytes.into_iter().map(|byte| if byte == b'\r' { b'\n' } else { byte }).collect());
        }
        _ => {
            return String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = valid.split(|&byte| byte == b'\n').count();
                Error::new(format!("line {line} is not valid UTF-8: save the file as UTF-8"))
            });
        }
    };
    let (units, odd) = bytes[2..].as_chunks();
    let text = String::from_utf16(&units.iter().copied().map(unit).collect::<Vec<_>>());
    text.ok().filter(|_| odd.is_empty()).ok_or_else(|| Error::new("this is not valid UTF-16; is the file truncated?"))
}
