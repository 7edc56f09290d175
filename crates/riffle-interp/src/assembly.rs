//! Inline assembly without instructions: each output keeps what the input tied to it holds, and no label is taken.

use riffle_ir::{AsmRole, AsmSource, Assembly, Signature};

use crate::datum::Datum;
use crate::machine::Machine;
use crate::{Cause, Outcome};

impl Machine<'_> {
    pub(crate) fn blank_assembly(&mut self, assembly: &Assembly, site: &Signature, args: &[&Datum]) -> Outcome<Datum> {
        let unsupported = || Cause::Unsupported("inline assembly with instructions or untied outputs".into());
        if !assembly.is_blank() {
            return Err(unsupported());
        }
        let mut result = Datum::default();
        for (number, (_, source)) in assembly.sources().enumerate() {
            let tied = assembly.sources().find(|(input, _)| input.role == AsmRole::Tied(number));
            match (source, tied) {
                (AsmSource::Result(_), Some((_, AsmSource::Argument(input)))) => {
                    result.0.extend(args[input].0.iter().cloned());
                }
                (AsmSource::Result(_), _) => return Err(unsupported()),
                (AsmSource::Argument(output), Some((_, AsmSource::Argument(input)))) => {
                    self.store_value(site.params[input].ty, args[output].word(0)?, args[input])?;
                }
                _ => {}
            }
        }
        if assembly.label_count() > 0 {
            result.0.extend(Datum::scalar(0_u64).0);
        }
        Ok(result)
    }
}
