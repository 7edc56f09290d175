//! The functions of `<string.h>`.

use riffle_ir::Type;

use super::Call;
use crate::{Datum, Machine, Outcome};

impl Machine<'_> {
    /// `None` if the call is of no such function.
    pub(super) fn strings(&mut self, call: &Call) -> Outcome<Option<u64>> {
        let word = |index| call.word(index);
        let zero = Datum::scalar(0);
        Ok(Some(match (call.name, call.args.len()) {
            ("memcpy" | "memmove", 3) => {
                self.copy(word(0)?, word(1)?, word(2)?, call.name == "memmove").and(word(0))?
            }
            ("mempcpy", 3) => self.copy_to_end(word(0)?, word(1)?, word(2)?)?,
            ("memccpy", 4) => {
                let found = self.find(word(1)?, word(2)? as u8, 0..word(3)?)?;
                let end = self.copy_to_end(word(0)?, word(1)?, found.map_or(word(3)?, |index| index + 1))?;
                found.map_or(0, |_| end)
            }
            ("memset", 3) => self.fill(word(0)?, &call.args[1], word(2)?).and(word(0))?,
            ("bzero", 2) => self.fill(word(0)?, &zero, word(1)?).map(|()| 0)?,
            ("memcmp" | "bcmp" | "strncmp", 3) | ("strcmp", 2) => {
                let limit = if call.name == "strcmp" { u64::MAX } else { word(2)? };
                let difference = self.compare(word(0)?, word(1)?, limit, call.name.starts_with("str"))?;
                self.comparison_result(difference, call.name != "bcmp") as u64
            }
            ("memchr", 3) => pointer(word(0)?, self.find(word(0)?, word(1)? as u8, 0..word(2)?)?),
            ("memrchr", 3) => {
                self.memory.read(word(0)?, word(2)?)?;
                pointer(word(0)?, self.find(word(0)?, word(1)? as u8, (0..word(2)?).rev())?)
            }
            ("strlen", 1) => self.length(word(0)?, u64::MAX)?,
            ("strnlen", 2) => self.length(word(0)?, word(1)?)?,
            ("strchr" | "strrchr", 2) => {
                let (start, wanted) = (word(0)?, word(1)? as u8);
                let all = 0..=self.length(start, u64::MAX)?;
                let found = if call.name == "strchr" {
                    self.find(start, wanted, all)
                } else {
                    self.find(start, wanted, all.rev())
                };
                pointer(start, found?)
            }
            ("strcpy", 2) => self.copy_string(word(0)?, word(1)?).and(word(0))?,
            ("stpcpy", 2) => self.copy_string(word(0)?, word(1)?)?,
            ("strcat", 2) => {
                let end = word(0)? + self.length(word(0)?, u64::MAX)?;
                self.copy_string(end, word(1)?).and(word(0))?
            }
            ("strncpy", 3) => {
                let length = self.length(word(1)?, word(2)?)?;
                let end = self.copy_to_end(word(0)?, word(1)?, word(2)?.min(length + 1))?;
                self.fill(end, &zero, word(2)?.saturating_sub(length + 1)).and(word(0))?
            }
            ("strstr", 2) => {
                let (text, wanted) = (self.string(word(0)?)?, self.string(word(1)?)?);
                self.spend(text.len() as u64 * (wanted.len() as u64 / 8))?;
                let found = (0..=text.len()).find(|&index| text[index..].starts_with(&wanted));
                pointer(word(0)?, found.map(|index| index as u64))
            }
            ("strspn" | "strcspn" | "strpbrk", 2) => {
                let (text, mut is_member) = (self.string(word(0)?)?, [false; 256]);
                self.string(word(1)?)?.into_iter().for_each(|byte| is_member[usize::from(byte)] = true);
                let end = text.iter().position(|&byte| is_member[usize::from(byte)] != (call.name == "strspn"));
                let end = end.map(|index| index as u64);
                if call.name == "strpbrk" { pointer(word(0)?, end) } else { end.unwrap_or(text.len() as u64) }
            }
            _ => return Ok(None),
        }))
    }

    fn byte(&mut self, start: u64, index: u64) -> Outcome<u8> {
        self.spend(1)?;
        Ok(self.load_value(Type::I8, start.wrapping_add(index))?.word(0)? as u8)
    }

    /// The first of `indices` at which the byte is `wanted`.
    fn find(&mut self, start: u64, wanted: u8, indices: impl Iterator<Item = u64>) -> Outcome<Option<u64>> {
        for index in indices {
            if self.byte(start, index)? == wanted {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn length(&mut self, start: u64, limit: u64) -> Outcome<u64> {
        Ok(self.find(start, 0, 0..limit)?.unwrap_or(limit))
    }

    /// The bytes before the terminator.
    fn string(&mut self, start: u64) -> Outcome<Vec<u8>> {
        (0..).map(|index| self.byte(start, index)).take_while(|byte| *byte != Ok(0)).collect()
    }

    /// Returns the address past the copy.
    fn copy_to_end(&mut self, to: u64, from: u64, size: u64) -> Outcome<u64> {
        self.copy(to, from, size, false).map(|()| to + size)
    }

    /// Returns the address of the copy's terminator.
    fn copy_string(&mut self, to: u64, from: u64) -> Outcome<u64> {
        let length = self.length(from, u64::MAX)?;
        Ok(self.copy_to_end(to, from, length + 1)? - 1)
    }

    /// The difference of the first bytes that differ.
    fn compare(&mut self, a: u64, b: u64, limit: u64, ends_at_zero: bool) -> Outcome<i32> {
        // Unlike a string, an array must be there as a whole, even past the first difference.
        if !ends_at_zero && limit > 0 {
            self.memory.read(a, limit).and(self.memory.read(b, limit))?;
        }
        for index in 0..limit {
            let (x, y) = (self.byte(a, index)?, self.byte(b, index)?);
            if x != y || ends_at_zero && x == 0 {
                return Ok(i32::from(x) - i32::from(y));
            }
        }
        Ok(0)
    }

    /// The library chooses the magnitude, and for `bcmp` the sign too.
    fn comparison_result(&self, difference: i32, keeps_sign: bool) -> i32 {
        match self.arbitrary_int() {
            chosen if chosen == 0 || difference == 0 => difference,
            chosen if keeps_sign => (chosen & i32::MAX) * difference.signum(),
            chosen => chosen,
        }
    }
}

/// Null if nothing was found.
fn pointer(start: u64, index: Option<u64>) -> u64 {
    index.map_or(0, |index| start + index)
}
