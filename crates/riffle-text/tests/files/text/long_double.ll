; x86's `long double` lays out memory, as long as no value has it.
; call: after() -> 32
; call: exponent() -> 16383

%union.aligned = type { x86_fp80 }
%struct.box = type { i8, %union.aligned, i32 }

@one = global { i8, x86_fp80 } { i8 0, x86_fp80 0xK3FFF8000000000000000 }

declare x86_fp80 @strtold(ptr, ptr)

define i64 @after() {
  %box = alloca %struct.box
  %member = getelementptr %struct.box, ptr %box, i64 0, i32 2
  %from = ptrtoint ptr %box to i64
  %to = ptrtoint ptr %member to i64
  %offset = sub i64 %to, %from
  ret i64 %offset
}

define i16 @exponent() {
  %number = getelementptr { i8, x86_fp80 }, ptr @one, i64 0, i32 1
  %top = getelementptr i8, ptr %number, i64 8
  %exponent = load i16, ptr %top
  ret i16 %exponent
}
