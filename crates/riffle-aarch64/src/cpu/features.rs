//! Optional parts of the architecture, and LLVM's names for them.

bitflags::bitflags! {
    /// Extensions to Armv8.0 with NEON.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        const CRC = 1;
        const LSE = 1 << 1;
        const RDM = 1 << 2;
        const FP16 = 1 << 3;
        const FHM = 1 << 4;
        const DOTPROD = 1 << 5;
        const RCPC = 1 << 6;
        const COMPLEX = 1 << 7;
        const FRINT = 1 << 8;
        const I8MM = 1 << 9;
        const BF16 = 1 << 10;
        const AES = 1 << 11;
        const SHA2 = 1 << 12;
        const SHA3 = 1 << 13;
        const SM4 = 1 << 14;
        /// Aligned 16-byte pairs are single accesses.
        const LSE2 = 1 << 15;

        const V8_1 = Self::CRC.bits() | Self::LSE.bits() | Self::RDM.bits();
        const V8_3 = Self::V8_1.bits() | Self::RCPC.bits() | Self::COMPLEX.bits();
        const V8_4 = Self::V8_3.bits() | Self::DOTPROD.bits() | Self::LSE2.bits();
        const V8_5 = Self::V8_4.bits() | Self::FRINT.bits();
        const V8_6 = Self::V8_5.bits() | Self::I8MM.bits() | Self::BF16.bits();
        const CRYPTO = Self::AES.bits() | Self::SHA2.bits();
    }
}

/// Each extension, its name in a feature string, and the extension that it builds on.
const EXTENSIONS: [(Features, &str, Features); 16] = [
    (Features::CRC, "crc", Features::empty()),
    (Features::LSE, "lse", Features::empty()),
    (Features::RDM, "rdm", Features::empty()),
    (Features::FP16, "fullfp16", Features::empty()),
    (Features::FHM, "fp16fml", Features::FP16),
    (Features::DOTPROD, "dotprod", Features::empty()),
    (Features::RCPC, "rcpc", Features::empty()),
    (Features::COMPLEX, "complxnum", Features::empty()),
    (Features::FRINT, "fptoint", Features::empty()),
    (Features::I8MM, "i8mm", Features::empty()),
    (Features::BF16, "bf16", Features::empty()),
    (Features::AES, "aes", Features::empty()),
    (Features::SHA2, "sha2", Features::empty()),
    (Features::SHA3, "sha3", Features::SHA2),
    (Features::SM4, "sm4", Features::empty()),
    (Features::LSE2, "lse2", Features::empty()),
];

impl Features {
    /// Applies a list such as `+dotprod,-fullfp16,+v8.2a`, in order. Unknown names are skipped.
    #[must_use]
    pub fn apply(mut self, list: &str) -> Features {
        for item in list.as_bytes().split(|&byte| byte == b',') {
            let (enable, name) = match item.trim_ascii() {
                [b'-', name @ ..] => (false, name),
                [b'+', name @ ..] | name => (true, name),
            };
            if let Some(&(feature, _, base)) = EXTENSIONS.iter().find(|extension| extension.1.as_bytes() == name) {
                if enable {
                    self |= feature | base;
                } else {
                    let dependants = EXTENSIONS.iter().filter(|extension| extension.2 == feature);
                    self = dependants.fold(self - feature, |left, extension| left - extension.0);
                }
            } else if enable {
                self |= Features::implied_by(name);
            } else if name == b"crypto" {
                self -= Features::CRYPTO | Features::SHA3 | Features::SM4;
            }
        }
        self
    }

    /// LLVM's name of each extension in the set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        EXTENSIONS.iter().filter(move |extension| self.contains(extension.0)).map(|extension| extension.1)
    }

    /// An architecture that has these extensions, as an assembler's `.arch` takes it.
    pub fn architecture(self) -> String {
        let versions =
            [(Features::FRINT, "armv8.5-a"), (Features::COMPLEX, "armv8.3-a"), (Features::all(), "armv8.2-a")];
        let version = versions.iter().find(|version| self.intersects(version.0)).map_or("armv8-a", |version| version.1);
        let named = self - Features::FRINT - Features::COMPLEX - Features::LSE2 - Features::V8_1;
        named.names().fold(version.to_owned(), |text, name| text + "+" + name.trim_start_matches("full"))
    }

    /// What an architecture version, or an extension that Riffle does not use itself, brings with it.
    fn implied_by(name: &[u8]) -> Features {
        match name {
            b"crypto" => Features::CRYPTO,
            b"sve" | b"sve2" => Features::FP16,
            b"v8.1a" | b"v8.2a" => Features::V8_1,
            b"v8.3a" => Features::V8_3,
            b"v8.4a" => Features::V8_4,
            b"v8.5a" | b"v9a" => Features::V8_5,
            b"v8.6a" | b"v8.7a" | b"v8.8a" | b"v8.9a" => Features::V8_6,
            _ if name.starts_with(b"v9.") => Features::V8_6,
            _ => Features::empty(),
        }
    }
}

#[test]
fn a_feature_list_is_applied_in_order_with_what_each_implies() {
    let apply = |list| Features::empty().apply(list);
    assert_eq!(apply("+fp16fml, +unknown,"), Features::FHM | Features::FP16);
    assert_eq!(apply("+fp16fml,-fullfp16"), Features::empty());
    assert_eq!(apply("+v8.2a,-lse,dotprod"), Features::CRC | Features::RDM | Features::DOTPROD);
    assert_eq!(apply("+crypto,+sha3,-crypto"), Features::empty());
}
