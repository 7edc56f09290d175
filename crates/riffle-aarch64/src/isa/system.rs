//! The names of system registers: those that programs can reach, and the commonest of a kernel's.

/// A register as `Mrs` and `Msr` take it, from op0, op1, CRn, CRm and op2.
const fn encode([op0, op1, n, m, op2]: [i64; 5]) -> i64 {
    op0 << 14 | op1 << 11 | n << 7 | m << 3 | op2
}

/// The thread pointer.
pub const TPIDR_EL0: i64 = encode([3, 3, 13, 0, 2]);
/// The floating-point control and status registers.
pub const FPCR: i64 = encode([3, 3, 4, 4, 0]);
pub const FPSR: i64 = encode([3, 3, 4, 4, 1]);
/// The virtual counter.
pub const CNTVCT_EL0: i64 = encode([3, 3, 14, 0, 2]);

pub(super) const READ_ONLY: &[(&str, [i64; 5])] = &[
    ("ctr_el0", [3, 3, 0, 0, 1]),
    ("dczid_el0", [3, 3, 0, 0, 7]),
    ("rndr", [3, 3, 2, 4, 0]),
    ("rndrrs", [3, 3, 2, 4, 1]),
    ("cntpct_el0", [3, 3, 14, 0, 1]),
    ("cntvct_el0", [3, 3, 14, 0, 2]),
    ("cntpctss_el0", [3, 3, 14, 0, 5]),
    ("cntvctss_el0", [3, 3, 14, 0, 6]),
    ("pmceid0_el0", [3, 3, 9, 12, 6]),
    ("pmceid1_el0", [3, 3, 9, 12, 7]),
    ("midr_el1", [3, 0, 0, 0, 0]),
    ("mpidr_el1", [3, 0, 0, 0, 5]),
    ("revidr_el1", [3, 0, 0, 0, 6]),
    ("id_aa64pfr0_el1", [3, 0, 0, 4, 0]),
    ("id_aa64pfr1_el1", [3, 0, 0, 4, 1]),
    ("id_aa64pfr2_el1", [3, 0, 0, 4, 2]),
    ("id_aa64zfr0_el1", [3, 0, 0, 4, 4]),
    ("id_aa64smfr0_el1", [3, 0, 0, 4, 5]),
    ("id_aa64dfr0_el1", [3, 0, 0, 5, 0]),
    ("id_aa64dfr1_el1", [3, 0, 0, 5, 1]),
    ("id_aa64isar0_el1", [3, 0, 0, 6, 0]),
    ("id_aa64isar1_el1", [3, 0, 0, 6, 1]),
    ("id_aa64isar2_el1", [3, 0, 0, 6, 2]),
    ("id_aa64mmfr0_el1", [3, 0, 0, 7, 0]),
    ("id_aa64mmfr1_el1", [3, 0, 0, 7, 1]),
    ("id_aa64mmfr2_el1", [3, 0, 0, 7, 2]),
    ("currentel", [3, 0, 4, 2, 2]),
    ("isr_el1", [3, 0, 12, 1, 0]),
    ("ccsidr_el1", [3, 1, 0, 0, 0]),
    ("clidr_el1", [3, 1, 0, 0, 1]),
];

pub(super) const WRITABLE: &[(&str, [i64; 5])] = &[
    ("nzcv", [3, 3, 4, 2, 0]),
    ("daif", [3, 3, 4, 2, 1]),
    ("dit", [3, 3, 4, 2, 5]),
    ("ssbs", [3, 3, 4, 2, 6]),
    ("tco", [3, 3, 4, 2, 7]),
    ("spsel", [3, 0, 4, 2, 0]),
    ("pan", [3, 0, 4, 2, 3]),
    ("uao", [3, 0, 4, 2, 4]),
    ("fpcr", [3, 3, 4, 4, 0]),
    ("fpsr", [3, 3, 4, 4, 1]),
    ("tpidr_el0", [3, 3, 13, 0, 2]),
    ("tpidrro_el0", [3, 3, 13, 0, 3]),
    ("tpidr2_el0", [3, 3, 13, 0, 5]),
    ("cntfrq_el0", [3, 3, 14, 0, 0]),
    ("cntp_tval_el0", [3, 3, 14, 2, 0]),
    ("cntp_ctl_el0", [3, 3, 14, 2, 1]),
    ("cntp_cval_el0", [3, 3, 14, 2, 2]),
    ("cntv_tval_el0", [3, 3, 14, 3, 0]),
    ("cntv_ctl_el0", [3, 3, 14, 3, 1]),
    ("cntv_cval_el0", [3, 3, 14, 3, 2]),
    ("pmcr_el0", [3, 3, 9, 12, 0]),
    ("pmcntenset_el0", [3, 3, 9, 12, 1]),
    ("pmcntenclr_el0", [3, 3, 9, 12, 2]),
    ("pmovsclr_el0", [3, 3, 9, 12, 3]),
    ("pmselr_el0", [3, 3, 9, 12, 5]),
    ("pmccntr_el0", [3, 3, 9, 13, 0]),
    ("pmxevtyper_el0", [3, 3, 9, 13, 1]),
    ("pmxevcntr_el0", [3, 3, 9, 13, 2]),
    ("pmuserenr_el0", [3, 3, 9, 14, 0]),
    ("pmccfiltr_el0", [3, 3, 14, 15, 7]),
    ("sp_el0", [3, 0, 4, 1, 0]),
    ("sctlr_el1", [3, 0, 1, 0, 0]),
    ("actlr_el1", [3, 0, 1, 0, 1]),
    ("cpacr_el1", [3, 0, 1, 0, 2]),
    ("ttbr0_el1", [3, 0, 2, 0, 0]),
    ("ttbr1_el1", [3, 0, 2, 0, 1]),
    ("tcr_el1", [3, 0, 2, 0, 2]),
    ("spsr_el1", [3, 0, 4, 0, 0]),
    ("elr_el1", [3, 0, 4, 0, 1]),
    ("esr_el1", [3, 0, 5, 2, 0]),
    ("far_el1", [3, 0, 6, 0, 0]),
    ("par_el1", [3, 0, 7, 4, 0]),
    ("mair_el1", [3, 0, 10, 2, 0]),
    ("vbar_el1", [3, 0, 12, 0, 0]),
    ("contextidr_el1", [3, 0, 13, 0, 1]),
    ("tpidr_el1", [3, 0, 13, 0, 4]),
    ("cntkctl_el1", [3, 0, 14, 1, 0]),
    ("csselr_el1", [3, 2, 0, 0, 0]),
    ("mdscr_el1", [2, 0, 0, 2, 2]),
];

/// The fields of the processor's state that take an immediate, each with its op1, its op2 and its greatest value.
pub(super) const STATE_FIELDS: &[(&str, [i64; 3])] = &[
    ("uao", [0, 3, 1]),
    ("pan", [0, 4, 1]),
    ("spsel", [0, 5, 1]),
    ("ssbs", [3, 1, 1]),
    ("dit", [3, 2, 1]),
    ("tco", [3, 4, 1]),
    ("daifset", [3, 6, 15]),
    ("daifclr", [3, 7, 15]),
];

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, entry)| entry)
}

/// The register of this name, or of these numbers: `3:3:4:4:0` or `s3_3_c4_c4_0`.
pub fn register(name: &str) -> Option<i64> {
    look_up(READ_ONLY, name).or_else(|| look_up(WRITABLE, name)).or_else(|| numbered(name)).map(encode)
}

pub fn is_read_only(name: &str) -> bool {
    look_up(READ_ONLY, name).is_some()
}

fn numbered(name: &str) -> Option<[i64; 5]> {
    let name = name.to_ascii_lowercase();
    let numbers = name.strip_prefix('s').map_or(name.clone(), |rest| rest.replace("_c", ":").replace('_', ":"));
    match numbers.split(':').map(|number| number.parse().ok()).collect::<Option<Vec<i64>>>()?[..] {
        [op0 @ 2..=3, op1 @ 0..=7, n @ 0..=15, m @ 0..=15, op2 @ 0..=7] => Some([op0, op1, n, m, op2]),
        _ => None,
    }
}

/// What `Msr` of the zero register names in order to set this field of the processor's state to `value`.
pub fn state_field(name: &str, value: u128) -> Option<i64> {
    let [op1, op2, greatest] = look_up(STATE_FIELDS, name)?;
    (value <= greatest as u128).then(|| encode([0, op1, 4, value as i64, op2]))
}
