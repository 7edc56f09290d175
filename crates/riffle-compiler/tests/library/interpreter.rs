use riffle::{Argument, Module};

const COPY: &str = "
    define void @copy(ptr %to, ptr %from, i64 %last) {
      %first = load i16, ptr %from
      store i16 %first, ptr %to
      %end = getelementptr i16, ptr %to, i64 %last
      store i16 -2, ptr %end
      ret void
    }";

fn copy(to: Argument, last: Argument) -> Result<(), String> {
    let module = Module::parse(COPY).unwrap();
    module.interpret("copy", [to, [-300i16].as_slice().into(), last]).map_err(|error| error.to_string())
}

#[test]
fn a_mutable_slice_receives_what_is_stored() {
    let mut to = [1i16; 3];
    assert_eq!(copy(to.as_mut_slice().into(), 2u64.into()), Ok(()));
    assert_eq!(to, [-300, 1, -2]);
}

#[test]
fn a_faulty_call_is_an_error_and_changes_nothing() {
    let mut to = [1i16; 3];
    assert!(copy(to.as_mut_slice().into(), 3u64.into()).unwrap_err().starts_with("6: undefined behaviour"));
    assert!(copy(to.as_slice().into(), 2u64.into()).unwrap_err().contains("argument 0, which is not `&mut`"));
    assert_eq!(
        copy(to.as_mut_slice().into(), 2.0.into()).unwrap_err(),
        "`copy` is `void (ptr, ptr, i64)`, and was called as `void (ptr, ptr, double)`"
    );
    assert_eq!(to, [1; 3]);
    let unknown = Module::parse(COPY).unwrap().interpret::<()>("cpoy", []).unwrap_err();
    assert!(unknown.message.contains("did you mean `copy`?"));
}
