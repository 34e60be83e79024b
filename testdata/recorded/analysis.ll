; RUN: opt -passes='print<scalar-evolution>' -disable-output < %s 2>&1 | FileCheck %s
define void @nest(i1 %c) {
entry:
  br label %o
o:
  %i = phi i8 [ 0, %entry ], [ %k, %t ]
  br label %n
n:
  %j = phi i8 [ %i, %o ], [ %m, %n ]
  %m = add i8 %j, 3
  br i1 %c, label %n, label %t
t:
  %k = add i8 %i, 1
  br label %o
}
