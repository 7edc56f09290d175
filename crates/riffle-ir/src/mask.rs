//! Shuffle masks: making them, recognising them, and splitting them by register.
//!
//! A mask has an entry for each lane of the result. With operands of `n` lanes, `0..n` name the
//! lanes of the first and `n..2n` those of the second. A negative entry is a poison lane, which
//! matches every pattern: a rewrite may give it any value, but must never make another lane poison.

use smallvec::SmallVec;

/// The entry of a poison lane.
pub const POISON: i32 = -1;

/// A mask under construction.
pub type Lanes = SmallVec<[i32; 16]>;

/// The mask of `len` lanes whose lane `i` reads `source(i)`.
pub fn from_fn(len: usize, source: impl Fn(usize) -> usize) -> Lanes {
    (0..len).map(|lane| source(lane) as i32).collect()
}

/// `start, start + 1, ...`: an identity, a concatenation or a subvector.
pub fn sequence(start: usize, len: usize) -> Lanes {
    strided(start, 1, len)
}

/// `start, start + stride, ...`: one field of `len` records.
pub fn strided(start: usize, stride: usize, len: usize) -> Lanes {
    from_fn(len, |lane| start + lane * stride)
}

/// All `own` lanes of a vector, and then poison up to `len`.
pub fn padding(own: usize, len: usize) -> Lanes {
    (0..len).map(|lane| if lane < own { lane as i32 } else { POISON }).collect()
}

/// `len - 1, ..., 1, 0`.
pub fn reverse(len: usize) -> Lanes {
    from_fn(len, |lane| len - 1 - lane)
}

/// Makes `len` records from `fields` concatenated vectors of `len` lanes.
pub fn interleave(fields: usize, len: usize) -> Lanes {
    from_fn(fields * len, |lane| lane % fields * len + lane / fields)
}

/// The lanes that are not poison, each with the lane that it reads.
pub fn defined(mask: &[i32]) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
    mask.iter().enumerate().filter_map(|(lane, &source)| Some((lane, usize::try_from(source).ok()?)))
}

/// Whether every lane `i` that is not poison reads `source(i)`.
pub fn matches(mask: &[i32], source: impl Fn(usize) -> usize) -> bool {
    mask.iter().enumerate().all(|(lane, &read)| read < 0 || read as usize == source(lane))
}

/// Whether the result is the first operand, of `source_len` lanes, unchanged.
pub fn is_identity(mask: &[i32], source_len: usize) -> bool {
    mask.len() == source_len && matches(mask, |lane| lane)
}

/// Whether the result is the first operand, of `source_len` lanes, back to front.
pub fn is_reverse(mask: &[i32], source_len: usize) -> bool {
    mask.len() == source_len && matches(mask, |lane| source_len - 1 - lane)
}

/// Whether every lane stays in place, and only chooses its operand.
pub fn is_select(mask: &[i32], source_len: usize) -> bool {
    mask.len() == source_len && defined(mask).all(|(lane, read)| read % source_len == lane)
}

/// Whether the result holds each lane of the first operand exactly once.
pub fn is_permutation(mask: &[i32], source_len: usize) -> bool {
    // Most masks fail on their sum.
    let sum = || mask.iter().map(|&read| i64::from(read)).sum::<i64>();
    mask.len() == source_len && 2 * sum() == (source_len * (source_len - 1)) as i64 && {
        let mut sorted = Lanes::from_slice(mask);
        sorted.sort_unstable();
        sorted.into_iter().eq(0..source_len as i32)
    }
}

/// The one lane that the whole result repeats.
pub fn splat_lane(mask: &[i32]) -> Option<usize> {
    strided_start(mask, 0)
}

/// The `start` for which the mask is [`sequence`].
pub fn sequence_start(mask: &[i32]) -> Option<usize> {
    strided_start(mask, 1)
}

/// The `start` for which the mask is [`strided`].
pub fn strided_start(mask: &[i32], stride: usize) -> Option<usize> {
    let (lane, read) = defined(mask).next()?;
    let start = read.checked_sub(lane * stride)?;
    matches(mask, |lane| start + lane * stride).then_some(start)
}

/// Where each field starts, if the mask interleaves `fields` runs of consecutive lanes that lie
/// within the first `limit`. A field that is all poison starts at 0.
pub fn interleave_starts(mask: &[i32], fields: usize, limit: usize) -> Option<SmallVec<[usize; 8]>> {
    if !mask.len().is_multiple_of(fields) {
        return None;
    }
    let start_of = |field| {
        let run: Lanes = mask.iter().skip(field).step_by(fields).copied().collect();
        let start = if defined(&run).next().is_none() { 0 } else { sequence_start(&run)? };
        (start + run.len() <= limit).then_some(start)
    };
    (0..fields).map(start_of).collect()
}

/// Whether the mask reads the first operand, and whether it reads the second.
pub fn operands_read(mask: &[i32], source_len: usize) -> [bool; 2] {
    [defined(mask).any(|(_, read)| read < source_len), defined(mask).any(|(_, read)| read >= source_len)]
}

/// The same shuffle with its operands exchanged.
pub fn commute(mask: &[i32], source_len: usize) -> Lanes {
    let len = source_len as i32;
    mask.iter().map(|&read| if read < 0 { POISON } else { (read + len) % (2 * len) }).collect()
}

/// The same movement of bits in lanes that are `factor` times wider, if they move whole.
fn widen(mask: &[i32], factor: usize) -> Option<Lanes> {
    let whole = |pieces: &[i32]| match defined(pieces).next() {
        None => Some(POISON),
        Some((_, read)) => matches(pieces, |piece| read / factor * factor + piece).then_some((read / factor) as i32),
    };
    mask.len().is_multiple_of(factor).then(|| mask.chunks(factor).map(whole).collect())?
}

/// One destination register of a shuffle. Equal parts hold equal values, so they are built and charged once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part {
    /// The registers read, ascending: none, one or many. The second operand's follow the first's.
    pub sources: SmallVec<[usize; 4]>,
    /// A mask over the concatenation of `sources`.
    pub mask: Lanes,
}

impl Part {
    /// Sources are merged two at a time. Three cost as much as four, and a mask with no pattern costs one more.
    fn permutes(&self, register_len: usize) -> usize {
        match self.sources.len() {
            1 | 2 => 1 + usize::from(!has_pattern(&self.mask, register_len)),
            sources => (sources - 1).max(3),
        }
    }
}

/// Whether a mask over one or two registers, in the widest lanes that it moves whole, is of a kind that vector units
/// have an instruction for: one lane replaced, or two runs with one step that alternate or follow each other.
fn has_pattern(mask: &[i32], register_len: usize) -> bool {
    if mask.len() > 2
        && let Some(wider) = widen(mask, 2)
    {
        return has_pattern(&wider, register_len / 2);
    }
    let half = mask.len().div_ceil(2);
    let runs = |place: &dyn Fn(usize) -> (usize, usize), step: isize| {
        let mut starts = [None; 2];
        defined(mask).all(|(lane, read)| {
            let (run, index) = place(lane);
            let start = read as isize - step * index as isize;
            *starts[run].get_or_insert(start) == start
        })
    };
    let replaces_one = |first: usize| defined(mask).filter(|&(lane, read)| read != first + lane).count() <= 1;
    [0, 1, 2, 4].into_iter().any(|step| runs(&|lane| (lane % 2, lane / 2), step))
        || [2, -1].into_iter().any(|step| runs(&|lane| (lane / half, lane % half), step))
        || [0, register_len].into_iter().any(replaces_one)
}

/// Splits a shuffle by destination register, for registers of `register_len` lanes. Each operand,
/// of `source_len` lanes, starts in a register of its own.
pub fn split(mask: &[i32], source_len: usize, register_len: usize) -> impl Iterator<Item = Part> + '_ {
    mask.chunks(register_len).map(move |chunk| part(chunk, source_len, register_len))
}

/// The position of a lane if the second operand starts a register.
fn padded(read: usize, source_len: usize, register_len: usize) -> usize {
    if read < source_len { read } else { read - source_len + source_len.next_multiple_of(register_len) }
}

fn part(chunk: &[i32], source_len: usize, register_len: usize) -> Part {
    let (mut sources, mut mask) = (SmallVec::<[usize; 4]>::new(), Lanes::from_slice(chunk));
    let mut last = usize::MAX;
    for read in mask.iter_mut().filter(|read| **read >= 0) {
        *read = padded(*read as usize, source_len, register_len) as i32;
        let source = *read as usize / register_len;
        if std::mem::replace(&mut last, source) != source && !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources.sort_unstable();
    let sorted = &sources[..];
    for read in mask.iter_mut().filter(|read| **read >= 0) {
        let (source, lane) = (*read as usize / register_len, *read as usize % register_len);
        *read = (sorted.iter().take_while(|&&other| other < source).count() * register_len + lane) as i32;
    }
    Part { sources, mask }
}

/// The short cut of [`split`] for one part that needs no instruction: the register that it is, if it reads any.
pub fn whole_register(chunk: &[i32], source_len: usize, register_len: usize) -> Option<Option<usize>> {
    let Some(start) = sequence_start(chunk) else { return chunk.iter().all(|&read| read < 0).then_some(None) };
    let straddles = start < source_len && chunk.iter().any(|&read| read >= source_len as i32);
    let start = padded(start, source_len, register_len);
    (start.is_multiple_of(register_len) && !straddles).then_some(Some(start / register_len))
}

/// A target-neutral estimate of the instructions of a shuffle, with equal parts charged once.
pub fn permutes(mask: &[i32], source_len: usize, register_len: usize) -> usize {
    let moving = mask.chunks(register_len).filter(|chunk| whole_register(chunk, source_len, register_len).is_none());
    let mut parts: SmallVec<[Part; 4]> = moving.map(|chunk| part(chunk, source_len, register_len)).collect();
    parts.sort_unstable();
    parts.dedup();
    parts.iter().map(|part| part.permutes(register_len)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poison_lanes_match_but_do_not_hide_a_near_miss() {
        assert_eq!(strided_start(&[-1, 4, -1, 10], 3), Some(1));
        assert_eq!(strided_start(&[-1, 4, -1, 11], 3), None);
        assert_eq!(strided_start(&[-1, 1, 4, 7], 3), None);
        assert_eq!(splat_lane(&[-1, 2, 2]), Some(2));
        assert_eq!(splat_lane(&[-1, -1]), None);
        assert!(!is_permutation(&[1, -1], 2));
    }

    #[test]
    fn interleaves_stay_within_their_operands() {
        assert_eq!(interleave_starts(&interleave(3, 4), 3, 16).unwrap()[..], [0, 4, 8]);
        assert_eq!(interleave_starts(&[4, -1, -1, -1], 2, 8).unwrap()[..], [4, 0]);
        assert_eq!(interleave_starts(&[0, 7, 1, -1], 2, 8), None);
    }

    #[test]
    fn only_whole_lanes_widen() {
        assert_eq!(widen(&[6, -1, -1, -1, 0, 1], 2).unwrap()[..], [3, -1, 0]);
        assert_eq!(widen(&[1, 2], 2), None);
    }

    #[test]
    fn parts_have_no_one_or_many_sources() {
        let parts: Vec<_> = split(&[-1, -1, 2, 3, 5, 0, 5, 0, 2], 5, 2).collect();
        assert!(parts[0].sources.is_empty());
        assert_eq!((&parts[1].sources[..], &parts[1].mask[..]), (&[1][..], &[0, 1][..]));
        assert_eq!((&parts[2].sources[..], &parts[2].mask[..]), (&[0, 3][..], &[2, 0][..]));
        assert_eq!(parts[2], parts[3]);
        assert_eq!(
            [[-1, -1], [5, 6], [4, -1], [4, 5]].map(|chunk| whole_register(&chunk, 5, 2)),
            [Some(None), Some(Some(3)), Some(Some(2)), None]
        );
        assert_eq!(permutes(&[-1, -1, 2, 3, 5, 0, 5, 0, 2], 5, 2), 1);
        assert_eq!(permutes(&[2, 6, 3, 7, 0, 4, 5, 1], 4, 4), 1 + 2);
    }
}
