//! Draws each kernel's cycles over clang's as a bar, in SVG.

use std::fmt::Write;

use super::{Row, geometric_mean};

const COLUMNS: usize = 3;
const COLUMN_WIDTH: f64 = 330.0;
const LABEL_WIDTH: f64 = 140.0;
/// The length of clang's bar; no bar is drawn longer than `LONGEST` of them.
const UNIT: f64 = 110.0;
const LONGEST: f64 = 1.4;
const LINE_HEIGHT: f64 = 15.0;
const TOP: f64 = 58.0;
const FASTER: &str = "#1f77b4";
const SLOWER: &str = "#d9822b";

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub fn draw(rows: &[Row], title: &str) -> String {
    let groups: Vec<&[Row]> = rows.chunk_by(|a, b| a.kernel.group == b.kernel.group).collect();
    let mut heights = [TOP; COLUMNS];
    let mut body = String::new();
    for group in groups {
        let column = (0..COLUMNS).min_by(|&a, &b| heights[a].total_cmp(&heights[b])).unwrap_or(0);
        let (left, top) = (10.0 + COLUMN_WIDTH * column as f64, heights[column]);
        heights[column] += LINE_HEIGHT * (group.len() + 2) as f64;
        _ = writeln!(body, r#"<g transform="translate({left} {top})">{}</g>"#, draw_group(group));
    }
    let (width, height) = (COLUMN_WIDTH * COLUMNS as f64 + 10.0, heights.into_iter().fold(0.0, f64::max));
    let has_gcc = rows.iter().any(|row| row.gcc.is_some());
    let legend =
        format!("Shorter is faster. The line is clang -O3{}.", if has_gcc { "; a dot is GCC -O3" } else { "" });
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-family="sans-serif" font-size="11" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="20" font-size="14" font-weight="bold">{}</text>
<text x="10" y="36">{legend}</text>
{body}</svg>
"##,
        escaped(title)
    )
}

fn draw_group(group: &[Row]) -> String {
    let mut sorted: Vec<&Row> = group.iter().collect();
    sorted.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    let mean = geometric_mean(group.iter().map(Row::ratio));
    let mut text = format!(r#"<text font-weight="bold">{}: {mean:.2}</text>"#, escaped(&group[0].kernel.group));
    let length = |ratio: f64| UNIT * ratio.min(LONGEST);
    for (row, line) in sorted.into_iter().zip(1..) {
        let (y, ratio) = (LINE_HEIGHT * f64::from(line), row.ratio());
        let colour = if ratio < 1.005 { FASTER } else { SLOWER };
        _ = write!(
            text,
            "\n<text y=\"{y}\">{}</text><rect x=\"{LABEL_WIDTH}\" y=\"{}\" width=\"{:.1}\" height=\"10\" fill=\"{colour}\"/>\
             <text x=\"{}\" y=\"{y}\">{ratio:.2}</text>",
            escaped(&row.kernel.name),
            y - 9.0,
            length(ratio),
            LABEL_WIDTH + length(LONGEST) + 5.0
        );
        if let Some(gcc) = &row.gcc {
            _ = write!(
                text,
                r#"<circle cx="{:.1}" cy="{}" r="2"/>"#,
                LABEL_WIDTH + length(gcc.long / row.clang.long),
                y - 4.0
            );
        }
    }
    let bottom = LINE_HEIGHT * group.len() as f64 + 3.0;
    text + &format!(r##"<path d="M{} 4V{bottom}" stroke="#222"/>"##, LABEL_WIDTH + UNIT)
}
