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
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    if let Some((_, what)) = MISTAKES.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(Error::new(format!("this is {what}")));
    }
    if let [0, ..] | [_, 0, ..] = bytes[..] {
        return Err(Error::new("this is binary, or UTF-16 without a byte-order mark: save it as UTF-8"));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = text.split('\n').take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(Error::new(format!("line {line} is not valid {}: save the file as UTF-8", encoding.name())));
    }
    // Old Mac editors end each line with a lone carriage return.
    Ok(if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") })
}
