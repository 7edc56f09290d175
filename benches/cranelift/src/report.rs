//! The times as a table and as a chart.

const COMPILERS: [(&str, &str); 3] = [("Cranelift", "#8c8c8c"), ("Riffle, quick", "#e08214"), ("Riffle", "#2166ac")];

/// Seconds.
#[derive(Clone, Copy)]
pub struct Times {
    pub compile: f64,
    pub row: f64,
}

pub struct Row {
    pub name: &'static str,
    /// In the order of `COMPILERS`.
    pub times: [Times; 3],
}

impl Row {
    pub fn mean(rows: &[Row]) -> Row {
        let mean =
            |of: &dyn Fn(&Row) -> f64| (rows.iter().map(|row| of(row).ln()).sum::<f64>() / rows.len() as f64).exp();
        let times =
            |at: usize| Times { compile: mean(&|row| row.times[at].compile), row: mean(&|row| row.times[at].row) };
        Row { name: "geometric mean", times: [0, 1, 2].map(times) }
    }

    /// The thousands of rows from which a compiler is ahead of Cranelift in total, if it ever is.
    fn break_even(&self, compiler: usize) -> Option<f64> {
        let (own, other) = (self.times[compiler], self.times[0]);
        (own.row < other.row).then(|| (own.compile - other.compile).max(0.0) / (other.row - own.row) / 1e3)
    }
}

pub fn table(rows: &[Row]) -> String {
    let mut text = String::from(
        "| Kernel | Cranelift compiles in | `quick` | default | Cranelift's row | `quick` | default | `quick` is ahead from | default |\n",
    );
    text += &format!("|{}\n", " --- |".repeat(9));
    for row in rows {
        let [base, quick, full] = row.times;
        let [compile, each] = [|times: Times| times.compile, |times: Times| times.row]
            .map(|of| [quick, full].map(|times| of(times) / of(base)));
        let [quick_rows, full_rows] =
            [1, 2].map(|compiler| row.break_even(compiler).map_or("never".into(), |rows| format!("{rows:.0}k rows")));
        text += &format!(
            "| {} | {:.0} µs | {:.1}× | {:.1}× | {:.2} ns | {:.2}× | {:.2}× | {quick_rows} | {full_rows} |\n",
            row.name,
            base.compile * 1e6,
            compile[0],
            compile[1],
            base.row * 1e9,
            each[0],
            each[1],
        );
    }
    text
}

/// A title, the digits after the point, and the length of a compiler's bar.
type Panel = (&'static str, usize, fn(&Row, usize) -> Option<f64>);

/// Three panels of bars, side by side, in SVG.
pub fn chart(rows: &[Row]) -> String {
    const NAMES: usize = 150;
    const PANEL: usize = 250;
    const LONGEST_BAR: f64 = 195.0;
    const BAR: usize = 11;
    const GROUP: usize = 4 * BAR;
    const TOP: usize = 56;
    let panels: [Panel; 3] = [
        ("Compile time, µs", 0, |row, compiler| Some(row.times[compiler].compile * 1e6)),
        ("Time for a row, ns", 2, |row, compiler| Some(row.times[compiler].row * 1e9)),
        ("Ahead in total from, thousand rows", 0, Row::break_even),
    ];
    let (width, height) = (NAMES + panels.len() * PANEL, TOP + rows.len() * GROUP);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif'>\n\
         <rect width='{width}' height='{height}' fill='white'/>\n"
    );
    let text = |x: usize, y: usize, size: usize, text: &str| {
        format!("<text x='{x}' y='{y}' font-size='{size}'>{text}</text>\n")
    };
    let bar = |x: usize, y: usize, length: usize, colour: &str| {
        format!("<rect x='{x}' y='{y}' width='{length}' height='{}' fill='{colour}'/>\n", BAR - 1)
    };
    for (index, (name, colour)) in COMPILERS.into_iter().enumerate() {
        let x = NAMES + index * PANEL / 2;
        svg += &(bar(x, BAR, BAR, colour) + &text(x + BAR + 4, 2 * BAR - 1, 12, name));
    }
    for (index, row) in rows.iter().enumerate() {
        svg += &text(8, TOP + index * GROUP + 2 * BAR, 12, row.name);
    }
    for (index, (title, digits, value)) in panels.into_iter().enumerate() {
        let x = NAMES + index * PANEL;
        let most = rows.iter().flat_map(|row| (0..COMPILERS.len()).filter_map(|at| value(row, at))).fold(0.0, f64::max);
        svg += &text(x, TOP - BAR, 13, title);
        for (index, row) in rows.iter().enumerate() {
            for (compiler, (_, colour)) in COMPILERS.into_iter().enumerate() {
                let y = TOP + index * GROUP + compiler * BAR;
                match value(row, compiler) {
                    Some(value) => {
                        let length = (value / most * LONGEST_BAR).ceil() as usize;
                        svg += &bar(x, y, length, colour);
                        svg += &text(x + length + 4, y + BAR - 2, 10, &format!("{value:.digits$}"));
                    }
                    None if compiler > 0 => svg += &text(x, y + BAR - 2, 10, "never"),
                    None => {}
                }
            }
        }
    }
    svg + "</svg>\n"
}
