//! The lexer: a cursor that always rests on the first byte of a token.
//!
//! There is no token type. The parser looks at the next byte or word and asks for what it expects,
//! and gets slices of the input back. Only a string with escapes allocates.

use std::borrow::Cow;

/// A syntax or type error at a byte offset. Boxed, so that results stay small.
#[derive(Debug)]
pub(crate) struct Fault(pub Box<(usize, String)>);

pub(crate) type Parsed<T> = Result<T, Fault>;

#[cold]
pub(crate) fn fault<T>(offset: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Fault(Box::new((offset, message.into()))))
}

/// What follows a sigil such as `%` or `@`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Name::Number(number) => number.fmt(out),
            Name::Text(text) => text.fmt(out),
        }
    }
}

/// No number of this many digits overflows a `u64`.
const MOST_SAFE_DIGITS: usize = 19;

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// Whether `byte` may appear in a keyword or an unquoted name.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[byte as usize]
}

#[inline(always)]
fn may_be_blank(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b';' | b'/')
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// Where the token before this one ended.
    previous_end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        let mut cursor = Cursor { text, at: 0, previous_end: 0 };
        cursor.resume_at(offset);
        cursor
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The tokens from `start` up to the cursor, as written.
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.previous_end.max(start)]
    }

    pub fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Whether the token under the cursor is the first of its line.
    pub fn starts_line(&self) -> bool {
        self.text.as_bytes()[self.previous_end..self.at].iter().any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    #[inline]
    fn byte_at(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    /// The first byte of the token, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.at)
    }

    #[inline]
    pub fn peek_second(&self) -> u8 {
        self.byte_at(self.at + 1)
    }

    /// Moves to the first token at or after `offset`.
    #[inline(always)]
    pub fn resume_at(&mut self, offset: usize) {
        self.previous_end = offset;
        match self.text.as_bytes().get(offset..offset + 2) {
            Some(&[b' ', next]) if !may_be_blank(next) => self.at = offset + 1,
            Some(&[next, _]) if !may_be_blank(next) => self.at = offset,
            _ => self.skip_blanks(offset),
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self, mut at: usize) {
        let bytes = self.text.as_bytes();
        if let Some(&[b'\n', b' ', b' ', next]) = bytes.get(at..at + 4)
            && !may_be_blank(next)
        {
            self.at = at + 3;
            return;
        }
        loop {
            while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
                at += 1;
            }
            self.at = at;
            at = match bytes[at..] {
                [b';', ..] => self.line_end(),
                [b'/', b'*', ..] => match memchr::memmem::find(&bytes[at + 2..], b"*/") {
                    Some(length) => at + length + 4,
                    None => return,
                },
                _ => return,
            };
        }
    }

    pub fn line_end(&self) -> usize {
        memchr::memchr2(b'\n', b'\r', self.rest()).map_or(self.text.len(), |length| self.at + length)
    }

    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.resume_at(self.at + length);
    }

    pub fn skip_line(&mut self) {
        self.resume_at(self.line_end());
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.expected(format_args!("`{}`", byte as char)) }
    }

    #[inline]
    fn name_end(&self, start: usize) -> usize {
        let tail = &self.text.as_bytes()[start..];
        start + tail.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(tail.len())
    }

    /// The keyword under the cursor, which does not move. Empty if there is none.
    #[inline]
    pub fn word(&self) -> &'a str {
        &self.text[self.at..self.name_end(self.at)]
    }

    #[inline]
    pub fn take_word(&mut self) -> &'a str {
        let word = self.word();
        self.advance(word.len());
        word
    }

    /// Whether `word` is under the cursor as a keyword, rather than as a label.
    #[inline(always)]
    pub fn sees(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes()) && {
            let next = self.byte_at(self.at + word.len());
            !is_name_byte(next) && next != b':'
        }
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.sees(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(format_args!("`{word}`")) }
    }

    /// Takes the keyword under the cursor if `meaning` knows it.
    #[inline]
    pub fn eat_with<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    /// Takes these very bytes, which end in a blank.
    #[inline(always)]
    pub fn eat_exactly(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes()) && !may_be_blank(self.byte_at(self.at + text.len()));
        if found {
            (self.previous_end, self.at) = (self.at + text.len() - 1, self.at + text.len());
        }
        found
    }

    /// Takes a comma and `word`, or neither.
    #[inline(always)]
    pub fn eat_comma_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.eat_word(word);
        if found {
            *self = ahead;
        }
        found
    }

    /// Takes a comma, unless it introduces a metadata attachment.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// Steps through a list that `close` ends: true before each item, which `first` tracks.
    #[inline]
    pub fn next_item(&mut self, first: &mut bool, close: u8) -> Parsed<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if !std::mem::take(first) && !self.eat(b',') {
            return self.expected(format_args!("`,` or `{}`", close as char));
        }
        Ok(true)
    }

    /// The decimal digits at `start`: their value, if it fits, and their end.
    #[inline]
    fn digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        while let Some(digit @ b'0'..=b'9') = self.text.as_bytes().get(end) {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            end += 1;
        }
        match end - start {
            1..=MOST_SAFE_DIGITS => Some((value, end)),
            0 => None,
            _ => Some((self.text[start..end].parse().ok()?, end)),
        }
    }

    /// Takes a decimal number that starts `skip` bytes into the token.
    #[inline]
    pub fn eat_number<T: TryFrom<u64>>(&mut self, skip: usize) -> Option<T> {
        let (value, end) = self.digits_at(self.at + skip)?;
        let value = T::try_from(value).ok()?;
        self.resume_at(end);
        Some(value)
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        match self.eat_number(0) {
            Some(number) => Ok(number),
            None if self.peek().is_ascii_digit() => self.fail(format!("`{}` is out of range", self.word())),
            None => self.expected(format_args!("a number")),
        }
    }

    /// Takes the spelling of an integer or a float, with any sign and exponent.
    pub fn literal(&mut self) -> &'a str {
        let length = self.rest().iter().take_while(|&&byte| is_name_byte(byte) || byte == b'+').count();
        let literal = &self.text[self.at..self.at + length];
        self.advance(length);
        literal
    }

    /// Takes `%` and a number that `meaning` knows, which is what most operands are.
    #[inline(always)]
    pub fn eat_numbered<T>(&mut self, meaning: impl FnOnce(u64) -> Option<T>) -> Option<T> {
        let (number, end) = self.digits_at(self.at + 1).filter(|&(_, end)| !is_name_byte(self.byte_at(end)))?;
        let found = meaning(number)?;
        self.resume_at(end);
        Some(found)
    }

    /// Takes a sigil and the name after it.
    #[inline(always)]
    pub fn name(&mut self) -> Parsed<Name<'a>> {
        self.name_at(self.at + 1)
    }

    #[inline(always)]
    fn name_at(&mut self, start: usize) -> Parsed<Name<'a>> {
        if let Some((number, end)) = self.digits_at(start)
            && let Ok(number) = u32::try_from(number)
            && !is_name_byte(self.byte_at(end))
        {
            self.resume_at(end);
            return Ok(Name::Number(number));
        }
        self.text_name_at(start)
    }

    #[inline(never)]
    fn text_name_at(&mut self, start: usize) -> Parsed<Name<'a>> {
        if self.byte_at(start) == b'"' {
            self.at = start;
            return self.string().map(Name::Text);
        }
        // Mangled names run to hundreds of bytes, so they are taken eight at a time.
        let is_name = |bytes: &&[u8; 8]| bytes.iter().fold(true, |all, &byte| all & is_name_byte(byte));
        let whole = 8 * self.text.as_bytes()[start..].as_chunks().0.iter().take_while(is_name).count();
        let end = self.name_end(start + whole);
        if end == start {
            return self.expected(format_args!("a name"));
        }
        self.resume_at(end);
        Ok(Name::Text(Cow::Borrowed(&self.text[start..end])))
    }

    /// Takes a name that must have this sigil.
    pub fn name_after(&mut self, sigil: u8) -> Parsed<Name<'a>> {
        if self.peek() != sigil {
            return self.expected(format_args!("a name that starts with `{}`", sigil as char));
        }
        self.name()
    }

    /// Takes `name:`, if that is what follows.
    #[inline]
    pub fn label(&mut self) -> Parsed<Option<Name<'a>>> {
        if self.peek() != b'"' && self.byte_at(self.name_end(self.at)) != b':' {
            return Ok(None);
        }
        let name = self.name_at(self.at)?;
        self.expect(b':')?;
        Ok(Some(name))
    }

    /// Takes a string and returns what is between its quotes, escapes and all.
    pub fn raw_string(&mut self) -> Parsed<&'a str> {
        if self.peek() != b'"' {
            return self.expected(format_args!("a string"));
        }
        let Some(length) = memchr::memchr(b'"', &self.rest()[1..]) else {
            return self.fail("the file ends inside this string; is it truncated?");
        };
        let inside = &self.text[self.at + 1..][..length];
        self.advance(length + 2);
        Ok(inside)
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.at;
        let raw = self.raw_string()?;
        if !raw.contains('\\') {
            return Ok(Cow::Borrowed(raw));
        }
        String::from_utf8(unescape(raw)).map(Cow::Owned).or_else(|_| fault(start, "this name is not valid UTF-8"))
    }

    /// Skips a word, a string, a bracketed group or any other character.
    pub fn skip_token(&mut self) -> Parsed<()> {
        match self.peek() {
            b'"' => _ = self.raw_string()?,
            b'(' | b'[' | b'{' => self.skip_group()?,
            b'%' | b'@' | b'!' | b'#' | b'$' => self.resume_at(self.name_end(self.at + 1)),
            byte if is_name_byte(byte) => _ = self.take_word(),
            b'!'..=b'~' => self.advance(1),
            _ => return self.expected(format_args!("LLVM IR")),
        }
        Ok(())
    }

    /// Skips from an opening bracket to the one that closes it, past strings and comments.
    pub fn skip_group(&mut self) -> Parsed<()> {
        let (start, open) = (self.at, self.peek());
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'{' => b'}',
            _ => return self.expected(format_args!("an opening bracket")),
        };
        let bytes = self.text.as_bytes();
        let (mut at, mut depth) = (start, 0);
        while let Some(distance) = memchr::memchr3(open, close, b'"', &bytes[at..]) {
            let found = at + distance;
            // Line comments are many and brackets few. Without a block comment, only the last line can hide this one.
            if memchr::memchr(b'/', &bytes[at..found]).is_none() {
                at += memchr::memrchr2(b'\n', b'\r', &bytes[at..found]).unwrap_or(0);
            }
            at = next_in_code(bytes, at, found);
            if at > found {
                continue;
            }
            at += 1;
            if bytes[found] == b'"' {
                let Some(length) = memchr::memchr(b'"', &bytes[at..]) else { break };
                at += length + 1;
            } else if bytes[found] == open {
                depth += 1;
                // One more is for the braces of a function.
                if depth > super::MAX_NESTING + 1 {
                    return fault(found, format!("this nests deeper than the limit of {}", super::MAX_NESTING));
                }
            } else {
                depth -= 1;
                if depth == 0 {
                    self.resume_at(at);
                    return Ok(());
                }
            }
        }
        fault(start, format!("the file ends before this `{}` is closed; is it truncated?", open as char))
    }

    #[cold]
    pub fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        fault(self.at, message)
    }

    #[cold]
    pub fn expected<T>(&self, what: std::fmt::Arguments<'_>) -> Parsed<T> {
        let Some(first) = self.text[self.at..].chars().next() else {
            return fault(self.previous_end, format!("expected {what}, but the file ends; is it truncated?"));
        };
        let found = &self.text[self.at..self.name_end(self.at + first.len_utf8())];
        self.fail(format!("expected {what}, found `{}`", found.chars().take(40).collect::<String>().escape_debug()))
    }
}

/// Turns offsets into line numbers, in time linear in the text if they never decrease.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: u32,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Lines { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn at(&mut self, offset: usize) -> u32 {
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count() as u32;
        self.offset = offset;
        self.line
    }

    /// Where the line that `at_nearby` last found ends; at or before the offset asked for, if that was not searched.
    pub fn line_end(&self) -> usize {
        self.offset
    }

    /// As `at`, but quicker for an offset that is a line or two further on. `at` may not follow it.
    #[inline]
    pub fn at_nearby(&mut self, offset: usize) -> u32 {
        while self.offset < offset {
            // Resting on the next line break means that each is searched for once.
            let is_break = self.text[self.offset] == b'\n';
            let rest = &self.text[self.offset + 1..];
            self.offset += 1 + memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            self.line += u32::from(is_break);
        }
        self.line
    }
}

/// The bytes that the inside of a string stands for: `\\` is a backslash and `\XX` any byte.
pub(crate) fn unescape(raw: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(raw.len());
    let mut rest = raw.as_bytes();
    let digit = |byte: u8| (byte as char).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The first offset from `target` on that lies in no string or comment, given an earlier one that lies in none.
pub(super) fn next_in_code(bytes: &[u8], mut at: usize, target: usize) -> usize {
    while let Some(distance) = bytes.get(at..target).and_then(|before| memchr::memchr3(b'"', b';', b'/', before)) {
        at += distance;
        let length = match &bytes[at..] {
            [b'"', rest @ ..] => memchr::memchr(b'"', rest).map(|inside| inside + 2),
            [b';', rest @ ..] => memchr::memchr2(b'\n', b'\r', rest).map(|inside| inside + 2),
            [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|inside| inside + 4),
            _ => Some(1),
        };
        at = length.map_or(bytes.len(), |length| at + length);
    }
    at.max(target)
}
