//! Random expressions, built from the patterns, that can be written out several times over different inputs.

use fastrand::Rng;
use riffle_pipeline::Architecture;

use super::case::Case;
use super::patterns;
use super::types::{Ty, any_mask, mask, one_in, pick};

/// What an expression reads: the `number`th input of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Input {
    pub ty: Ty,
    pub number: u32,
}

enum Piece {
    Text(String),
    Node(usize),
    Constant(Constant),
    /// The pieces to choose from, and the usual one.
    Choice(Vec<Vec<Piece>>, usize),
}

enum Node {
    Input(Input),
    Statement(Ty, Vec<Piece>),
}

/// A constant of type `ty`, whose value depends on `basis`.
struct Constant {
    ty: Ty,
    kind: &'static str,
    basis: Ty,
    seed: u64,
}

#[derive(Clone, Copy)]
pub struct Style {
    /// Whose intrinsics are called.
    pub architecture: Architecture,
    pub depth: u32,
    /// How many of eight operations work across lanes.
    pub rearranging: u32,
    pub has_odd_types: bool,
}

pub struct Expression {
    nodes: Vec<Node>,
    root: usize,
    style: Style,
}

/// One use of a pattern.
struct Instance {
    types: Vec<(char, Ty)>,
    statements: Vec<usize>,
    coin: usize,
    depth: u32,
}

impl Instance {
    fn ty(&self, letter: &str) -> Option<Ty> {
        self.types.iter().find(|(known, _)| letter.len() == 1 && letter.starts_with(*known)).map(|known| known.1)
    }
}

impl Expression {
    pub fn new(rng: &mut Rng, ty: Ty, style: Style) -> Expression {
        let mut expression = Expression { nodes: Vec::new(), root: 0, style };
        expression.root = expression.grow(rng, ty, style.depth);
        expression
    }

    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn grow(&mut self, rng: &mut Rng, ty: Ty, depth: u32) -> usize {
        let same =
            (0..self.nodes.len()).filter(|&id| matches!(self.nodes[id], Node::Statement(other, _) if other == ty));
        if let Some(earlier) = rng.choice(same.collect::<Vec<_>>())
            && one_in(rng, 6)
        {
            return earlier;
        }
        if depth == 0 && ty.bits > 1 || depth < self.style.depth && ty.bits > 1 && one_in(rng, 4) {
            return self.add(Node::Input(Input { ty, number: rng.u32(..4) }));
        }
        loop {
            let table = match (rng.u32(..8) < self.style.rearranging && depth > 0, ty.lanes, ty.is_float) {
                (true, Some(_), false) if ty.fills_bytes() && ty.bits <= 64 && one_in(rng, 4) => patterns::FIELDS,
                (true, Some(_), _) => patterns::REARRANGING,
                (true, None, true) => patterns::COLLAPSING_FLOAT,
                (true, None, false) => patterns::COLLAPSING,
                (false, _, true) => patterns::FLOAT,
                (false, ..) if ty.bits == 1 => {
                    &patterns::BOOLEAN[..if depth == 0 { 2 } else { patterns::BOOLEAN.len() }]
                }
                (false, Some(_), _) if one_in(rng, 12) => patterns::intrinsics(self.style.architecture, ty),
                (false, ..) => patterns::INTEGER,
            };
            if table.is_empty() {
                continue;
            }
            let (pattern, types) = (pick(rng, table), self.related_types(rng, ty));
            if pattern
                .chars()
                .filter(char::is_ascii_uppercase)
                .all(|letter| types.iter().any(|known| known.0 == letter))
            {
                let instance =
                    Instance { types, statements: Vec::new(), coin: rng.usize(..2), depth: depth.saturating_sub(1) };
                return self.instantiate(rng, pattern, instance);
            }
        }
    }

    /// A type for each letter that has one.
    fn related_types(&self, rng: &mut Rng, ty: Ty) -> Vec<(char, Ty)> {
        let scalar = if self.style.has_odd_types { Ty::any_scalar } else { Ty::plain };
        let mut find = |wanted: &dyn Fn(Ty) -> bool| {
            (0..12).map(|_| scalar(rng)).find(|&lane| wanted(lane)).map(|lane| ty.with_lane(lane))
        };
        let size = ty.bits * ty.lanes.unwrap_or(1);
        let resized = find(&|lane| !lane.is_float && size.is_multiple_of(lane.bits) && size / lane.bits <= 64);
        let found = [
            ('W', find(&|lane| lane.is_float == ty.is_float && lane.bits > ty.bits)),
            ('N', find(&|lane| lane.is_float == ty.is_float && lane.bits < ty.bits)),
            ('I', find(&|lane| !lane.is_float && lane.bits > 1)),
            ('F', find(&|lane| lane.is_float)),
            ('R', resized.map(|lane| lane.with_lanes(size / lane.bits))),
            ('E', ty.bits.is_multiple_of(16).then_some(ty)),
            ('D', (ty.bits < 64 && size > ty.bits).then(|| Ty::int(2 * ty.bits).with_lanes(size / ty.bits / 2))),
            ('H', (ty.bits > 8).then(|| Ty::int(ty.bits / 2).with_lanes(size / ty.bits * 2))),
        ];
        let (vector, lanes) = (ty.any_vector(rng), ty.lanes.unwrap_or(1));
        let part =
            |divisor: u32| (!ty.is_float && ty.bits >= 8 * divisor).then(|| ty.with_lane(Ty::int(ty.bits / divisor)));
        let longer = |ty: Option<Ty>, factor: u32| {
            ty.filter(|ty| ty.lanes <= Some(64 / factor)).map(|ty| ty.with_lanes(factor * lanes))
        };
        let halved = (lanes.is_multiple_of(2) && ty.bits <= 32).then(|| ty.with_lanes(lanes / 2));
        // `U` must be narrower than `O` too, where a pattern has both.
        let narrow = found[1].1.map(|narrow| vector.with_lane(narrow));
        let derived = [
            ('M', part(2)),
            ('Q', part(4)),
            ('P', longer(Some(ty), 2)),
            ('Y', longer(part(2), 2)),
            ('Z', longer(part(4), 4)),
            ('L', halved),
            ('J', halved.map(|halved| halved.with_lane(Ty::int(2 * ty.bits)))),
            ('U', narrow),
            (
                'O',
                part(2)
                    .filter(|half| narrow.is_some_and(|narrow| narrow.bits < half.bits))
                    .map(|half| vector.with_lane(half)),
            ),
        ];
        let always = [
            ('T', ty),
            ('B', ty.with_lane(Ty::int(1))),
            ('S', ty.lane()),
            ('V', vector),
            ('K', vector.with_lane(Ty::int(1))),
            ('X', Ty::int(32)),
            ('C', Ty::int(1)),
        ];
        found.into_iter().chain(derived).filter_map(|(letter, ty)| Some((letter, ty?))).chain(always).collect()
    }

    fn instantiate(&mut self, rng: &mut Rng, pattern: &'static str, mut instance: Instance) -> usize {
        for statement in pattern.split("; ") {
            let (letter, text) = statement.split_at(1);
            let pieces = self.parse(rng, text.trim_start(), &instance);
            instance
                .statements
                .push(self.add(Node::Statement(instance.ty(letter).expect("the letter has a type"), pieces)));
        }
        self.nodes.len() - 1
    }

    fn parse(&mut self, rng: &mut Rng, mut text: &'static str, instance: &Instance) -> Vec<Piece> {
        let mut pieces = Vec::new();
        while let Some(first) = text.chars().next() {
            let length = match first {
                '(' | '{' => text.find([')', '}']).map_or(1, |end| end + 1),
                _ => text.find([' ', ',', '.', '[', ']', '(', '{']).unwrap_or(text.len()).max(1),
            };
            let word;
            (word, text) = text.split_at(length);
            let is_suffix = matches!(pieces.last(), Some(Piece::Text(dot)) if dot == ".");
            pieces.push(match (first, instance.ty(word), instance.ty(&word[1..])) {
                ('(' | '{', ..) => {
                    let choices: Vec<_> =
                        word[1..length - 1].split('|').map(|choice| self.parse(rng, choice, instance)).collect();
                    match first {
                        '(' => Piece::Choice(choices, rng.usize(..word.split('|').count())),
                        _ => Piece::Choice(choices.into_iter().skip(instance.coin).take(1).collect(), 0),
                    }
                }
                ('$', _, Some(ty)) => Piece::Node(self.grow(rng, ty, instance.depth)),
                ('%', ..) => {
                    Piece::Node(instance.statements[word[1..].parse::<usize>().expect("a statement's number")])
                }
                ('#', ..) => {
                    let mut parts = word[1..].split(':');
                    let ty = parts.next().and_then(|letter| instance.ty(letter)).expect("the letter has a type");
                    let (kind, basis) =
                        (parts.next().unwrap_or("0"), parts.next().and_then(|letter| instance.ty(letter)));
                    Piece::Constant(Constant { ty, kind, basis: basis.unwrap_or(ty), seed: rng.u64(..) })
                }
                (_, Some(ty), _) => Piece::Text(if is_suffix { ty.mangled() } else { ty.to_string() }),
                _ => Piece::Text(word.replace('[', "(").replace(']', ")")),
            });
        }
        pieces
    }

    /// Writes the expression out and returns its value. With `variety`, some choices and constants are made afresh.
    pub fn write(
        &self,
        case: &mut Case,
        variety: Option<&mut Rng>,
        input: &mut dyn FnMut(&mut Case, Input) -> String,
    ) -> String {
        Writer { expression: self, values: vec![None; self.nodes.len()], case, variety, input }.value(self.root)
    }
}

struct Writer<'a, 'r> {
    expression: &'a Expression,
    values: Vec<Option<String>>,
    case: &'a mut Case,
    variety: Option<&'r mut Rng>,
    input: &'a mut dyn FnMut(&mut Case, Input) -> String,
}

impl Writer<'_, '_> {
    fn value(&mut self, id: usize) -> String {
        let value = self.values[id].take().unwrap_or_else(|| match &self.expression.nodes[id] {
            Node::Input(input) => (self.input)(self.case, *input),
            Node::Statement(ty, pieces) => match self.text(pieces) {
                // A statement that only names a value has no opcode.
                text if !text.starts_with(char::is_alphabetic) => text,
                text => self.case.value(*ty, text),
            },
        });
        self.values[id].insert(value).clone()
    }

    fn text(&mut self, pieces: &[Piece]) -> String {
        let mut text = String::new();
        for piece in pieces {
            let fresh = self.variety.as_mut().map(|rng| rng.u64(..));
            text += &match piece {
                Piece::Text(text) => text.clone(),
                Piece::Node(id) => self.value(*id),
                Piece::Constant(constant) => {
                    constant.text(if constant.seed % 2 == 0 { fresh.unwrap_or(constant.seed) } else { constant.seed })
                }
                Piece::Choice(choices, usual) => {
                    let other = fresh.filter(|fresh| fresh % 8 == 0).map(|fresh| (fresh / 8) as usize % choices.len());
                    self.text(&choices[other.unwrap_or(*usual)])
                }
            };
        }
        text
    }
}

impl Constant {
    fn text(&self, seed: u64) -> String {
        let mut rng = Rng::with_seed(seed);
        let (lanes, source) = (self.ty.lanes.unwrap_or(1), self.basis.lanes.unwrap_or(1));
        let regular = |source: &dyn Fn(u32) -> u32| {
            let mut sources = (0..lanes).map(source);
            mask(lanes, || sources.next().unwrap_or(0).to_string())
        };
        match self.kind {
            "even" => regular(&|lane| 2 * lane),
            "odd" => regular(&|lane| 2 * lane + 1),
            "fourth" => regular(&|lane| 4 * lane + (seed % 4) as u32),
            "zip" => regular(&|lane| lane / 2 + lane % 2 * lanes / 2),
            "upper1" => regular(&|lane| (lane + 1) % lanes),
            "upper2" => regular(&|lane| (lane + 2) % lanes),
            "mask" => any_mask(&mut rng, lanes, source),
            "splat" => mask(lanes, || "0".into()),
            "lane" => rng.u32(..lanes).to_string(),
            _ if one_in(&mut rng, 4) => self.ty.constant(|| self.lane(&mut rng)),
            _ => self.ty.constant(|| self.lane(&mut rng.clone())),
        }
    }

    fn lane(&self, rng: &mut Rng) -> String {
        let bits = self.basis.bits;
        let sign = i128::MIN >> (128 - bits);
        self.ty.number(match self.kind {
            "any" => return self.basis.any_number(rng),
            "divisor" => match self.basis.any_number(rng).parse().unwrap_or(0) {
                0 | -1 => 1,
                divisor => divisor,
            },
            "shift" => rng.u32(..bits).into(),
            "nonzero" => rng.u32(1..bits).into(),
            "width" => bits.into(),
            "top" => (bits - 1).into(),
            "half" => 1 << (bits - 2),
            "lanes" => self.basis.lanes.unwrap_or(1).into(),
            "smin" => sign,
            "smax" => !sign,
            "umax" => !sign << 1 | 1,
            number => number.parse().expect("a kind of constant"),
        })
    }
}
