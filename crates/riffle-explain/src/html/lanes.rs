//! Draws a shuffle: the lanes of its operands above, those of its result below, and a curve for each move.

use std::fmt::{self, Formatter};

use riffle_ir::mask;

use super::Text;
use crate::Shuffle;
use crate::shuffle::lane_name;

/// The pixels of a lane, and from the top of one row to the top of the other.
const CELL: usize = 28;
const DROP: usize = 70;
const HEIGHT: usize = 20;
const MAX_CENTRED: usize = 48;

pub fn draw(out: &mut Formatter<'_>, Shuffle { source, mask, origin }: &Shuffle) -> fmt::Result {
    let lanes = source.lanes() as usize;
    let read = if mask::operands_read(mask, lanes)[1] { 2 * lanes } else { lanes };
    let (columns, title) = (read.max(mask.len()), format!("{source} to {}", source.vector(mask.len() as u32)));
    // The rows are centred, unless they are so long that they scroll. A lane keeps the colour of its place among the operands.
    let left =
        |lane: usize, row: usize| lane * CELL + if columns > MAX_CENTRED { 0 } else { (columns - row) * CELL / 2 };
    let hue = |lane: usize| 200 + 280 * lane / read;
    write!(out, "<article class=shuffle data-line={origin}><h3>shuffle <small>{}</small></h3>", Text(&title))?;
    write!(out, "<svg role=img aria-label=lanes width={0} viewBox='0 0 {0} {1}'>", columns * CELL, DROP + HEIGHT)?;
    let mut is_read = vec![false; read];
    for (lane, from) in mask::defined(mask) {
        let (start, end, middle) =
            (left(from, read) + CELL / 2, left(lane, mask.len()) + CELL / 2, (HEIGHT + DROP) / 2);
        write!(
            out,
            "<path style=--hue:{} d='M{start} {HEIGHT}C{start} {middle} {end} {middle} {end} {DROP}'/>",
            hue(from)
        )?;
        is_read[from] = true;
    }
    let operands = (0..read).map(|lane| (left(lane, read), 0, lane as i32, is_read[lane]));
    let result = mask.iter().enumerate().map(|(lane, &from)| (left(lane, mask.len()), DROP, from, from >= 0));
    for (x, y, from, matters) in operands.chain(result) {
        let style = if matters { format!("style=--hue:{}", hue(from as usize)) } else { "class=idle".into() };
        write!(out, "<rect {style} x={} y={y} width={} height={HEIGHT} rx=3 />", x + 1, CELL - 2)?;
        write!(out, "<text x={} y={}>{}</text>", x + CELL / 2, y + 14, lane_name(from, lanes))?;
    }
    writeln!(out, "</svg></article>")
}
