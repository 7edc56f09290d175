//! Variables, aliases and the headers of functions.

use std::borrow::Cow;
use std::sync::Arc;

use riffle_ir::{Attrs, Comdat, Constant, Global, GlobalKind, Linkage, Param, Signature, Symbol, TlsModel, Type};

use super::Parser;
use super::attributes::Owner;
use super::cursor::{Lines, Name, Parsed, fault};
use super::metadata::AttachmentList;
use crate::spelling::{linkage, tls_model, unnamed_addr, visibility};

/// A function whose body remains to be read.
pub(super) struct Definition<'a> {
    pub symbol: Symbol,
    pub signature: Arc<Signature>,
    pub personality: Option<Symbol>,
    /// The name of each parameter, and where it is.
    pub params: Vec<(Option<Name<'a>>, usize)>,
    /// The offset of the opening brace.
    pub body: usize,
    pub lines: Lines<'a>,
    pub line_count: u32,
}

/// The name of a symbol; a numbered one is called what LLVM's back end calls it.
pub(super) fn symbol_name<'a>(name: &Name<'a>) -> Cow<'a, str> {
    match name {
        Name::Number(number) => format!("__unnamed_{number}").into(),
        Name::Text(text) => text.clone(),
    }
}

impl<'a> Parser<'a, '_> {
    pub fn global(
        &mut self,
        symbol: Symbol,
        (mut lines, line_count): (Lines<'a>, u32),
        definitions: &mut Vec<Definition<'a>>,
    ) -> Parsed<Global> {
        let mut global = Global { line: lines.at(self.offset()), ..self.cx[symbol].clone() };
        let mut attachments = AttachmentList::new();
        if self.peek() == b'@' {
            self.variable(&mut global, &mut attachments)?;
        } else {
            let defined = self.take_word() == "define";
            let mut params = Vec::new();
            let mut header = |this: &mut Self| this.function_header(&mut global, &mut params, &mut attachments);
            let signature = Arc::new(if defined { header(self) } else { self.without_values(header) }?);
            let personality = if self.eat_word("personality") { Some(self.address()?.0) } else { None };
            while defined && self.peek() == b'!' {
                attachments.push(self.attachment()?);
            }
            global.kind = GlobalKind::Function { signature: signature.clone(), defined };
            if defined {
                definitions.push(Definition {
                    symbol,
                    signature,
                    personality,
                    params,
                    body: self.offset(),
                    lines,
                    line_count,
                });
            }
        }
        global.metadata = self.attach(attachments);
        Ok(global)
    }

    /// Only the name and the function attributes, since the types may be ones that no value of Riffle's has.
    pub fn intrinsic_declaration(&mut self) -> Parsed<(Cow<'a, str>, Attrs)> {
        while self.peek() != b'@' {
            self.skip_token()?;
        }
        let name = symbol_name(&self.name()?);
        self.skip_group()?;
        self.eat_with(unnamed_addr::parse);
        Ok((name, self.function_attrs(Owner::Function)?))
    }

    /// The words before `global` or a function's result type. Returns whether one of them was a linkage.
    fn linkage_words(&mut self, global: &mut Global) -> Parsed<bool> {
        let linkage = self.eat_with(linkage::parse);
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        global.visibility = self.eat_with(visibility::parse).unwrap_or(global.visibility);
        if self.sees("dllimport") || self.sees("dllexport") {
            return self.fail("Windows is not supported: Riffle writes ELF and Mach-O");
        }
        if self.eat_word("thread_local") {
            global.thread_local = Some(TlsModel::GeneralDynamic);
            if self.eat(b'(') {
                global.thread_local = self.eat_with(tls_model::parse).or(global.thread_local);
                self.expect(b')')?;
            }
        }
        self.address_words(global)?;
        Ok(linkage.is_some())
    }

    fn address_words(&mut self, global: &mut Global) -> Parsed<()> {
        global.unnamed_addr = self.eat_with(unnamed_addr::parse).unwrap_or(global.unnamed_addr);
        self.skip_address_space()
    }

    fn variable(&mut self, global: &mut Global, attachments: &mut AttachmentList<'a>) -> Parsed<()> {
        self.name()?;
        self.expect(b'=')?;
        let declared = self.linkage_words(global)? && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
        let externally_initialized = self.eat_word("externally_initialized");
        global.kind = match self.word() {
            "global" | "constant" => {
                let constant = self.take_word() == "constant";
                let ty = self.stored_type()?;
                let initializer = if declared { None } else { Some(self.constant(ty)?) };
                GlobalKind::Variable { ty, initializer, constant, externally_initialized }
            }
            "alias" => {
                self.take_word();
                let mut ty = self.without_values(Self::result_type)?;
                if self.peek() == b'(' {
                    self.skip_group()?;
                    ty = Type::VOID;
                }
                self.expect(b',')?;
                let (target, offset) = self.address()?;
                GlobalKind::Alias { ty, target, offset }
            }
            "ifunc" => return self.fail("an `ifunc` is not supported: call through a pointer that is set at start-up"),
            _ => return self.expected(format_args!("`global`, `constant` or `alias`")),
        };
        while self.eat(b',') {
            if self.peek() == b'!' {
                attachments.push(self.attachment()?);
            } else if !self.placement(global)? {
                return self.expected(format_args!("`section`, `comdat`, `align` or metadata"));
            }
        }
        if self.peek() == b'#' {
            let attrs = self.function_attrs(Owner::Function)?;
            let implied = section_attribute(global).and_then(|key| attrs.string(key));
            global.section = global.section.take().or(implied.map(Box::from));
        }
        Ok(())
    }

    /// A constant that must be a symbol plus an offset. An expression may go without its type.
    fn address(&mut self) -> Parsed<(Symbol, i64)> {
        let start = self.offset();
        let ty = if super::constants::is_expression_word(self.word()) { Type::PTR } else { self.ty()? };
        match self.constant(ty)? {
            Constant::Address(symbol, offset) => Ok((symbol, offset)),
            _ => fault(start, "expected the address of a global"),
        }
    }

    /// Reads one property that says where a global goes, if there is one.
    fn placement(&mut self, global: &mut Global) -> Parsed<bool> {
        let start = self.offset();
        if self.eat_word("section") {
            global.section = Some(self.string()?.into());
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("comdat") {
            let name = match self.peek() {
                b'(' => self.parenthesized(|inside| inside.name_after(b'$'))?,
                _ => Name::Text(Cow::Borrowed(&global.name)),
            };
            let Some(&deduplicate) = self.scope.comdats.get(&name) else {
                return fault(start, format!("the comdat `${name}` is not defined"));
            };
            let is_own = name == Name::Text(Cow::Borrowed(&global.name));
            let name = if is_own { global.name.clone() } else { name.to_string().into() };
            global.comdat = Some(Comdat { name, deduplicate });
        } else if let word @ ("gc" | "prefix" | "prologue" | "partition" | "code_model") = self.word() {
            return self.fail(format!("`{word}` is not supported"));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn function_header(
        &mut self,
        global: &mut Global,
        names: &mut Vec<(Option<Name<'a>>, usize)>,
        attachments: &mut AttachmentList<'a>,
    ) -> Parsed<Signature> {
        while self.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        self.linkage_words(global)?;
        let mut signature = Signature { convention: self.calling_convention()?, ..Signature::default() };
        signature.result.attrs = self.value_attrs()?;
        signature.result.ty = self.result_type()?;
        self.name_after(b'@')?;
        self.expect(b'(')?;
        let mut first = true;
        while self.next_item(&mut first, b')')? {
            if self.eat_word("...") {
                signature.variadic = Some(signature.params.len() as u32);
                self.expect(b')')?;
                break;
            }
            signature.params.push(Param { ty: self.ty()?, attrs: self.value_attrs()? });
            let offset = self.offset();
            names.push((if self.peek() == b'%' { Some(self.name()?) } else { None }, offset));
        }
        self.address_words(global)?;
        signature.attrs = self.function_attrs(Owner::Function)?;
        if signature.attrs.align.is_some() {
            global.align = signature.attrs.make_mut().align.take();
        }
        while self.placement(global)? {}
        Ok(signature)
    }
}

/// The attribute in which `#pragma clang section` names the section for a variable of this kind.
fn section_attribute(global: &Global) -> Option<&'static str> {
    let GlobalKind::Variable { initializer: Some(contents), constant, .. } = &global.kind else { return None };
    let mut has_addresses = false;
    contents.for_each_symbol(|_| has_addresses = true);
    global.thread_local.is_none().then_some(match (constant, has_addresses) {
        (true, true) => "relro-section",
        (true, false) => "rodata-section",
        _ if *contents == Constant::ZERO || contents.is_undefined() => "bss-section",
        _ => "data-section",
    })
}
