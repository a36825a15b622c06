; The skeleton of a kernel whose iterations are shared among teams. See `jacc_kernels::team`.
;
; A team is a row of a block. Its size is a power of two up to 32, or else it is the whole block.

; Leaves in the first lane's %share the combination of its team's.
define internal void @jacc.reduce_team(ptr %combine, ptr %share, ptr %other, i64 %words, ptr %shared, i32 %lanes) alwaysinline convergent {
entry:
  %small = icmp ule i32 %lanes, 32
  br i1 %small, label %warp, label %block
warp:
  call void @jacc.reduce_warp(ptr %combine, ptr %share, ptr %other, i64 %words, i32 %lanes)
  ret void
block:
  %ignored = call i64 @jacc.reduce_block(ptr %combine, ptr %share, ptr %other, i64 %words, ptr %shared)
  ; The next iteration overwrites what the first thread is reading.
  call void @llvm.nvvm.barrier0()
  ret void
}

; Every thread of a block goes round the same number of times, so all reach each shuffle and barrier.
define internal void @jacc.run_teams(ptr %step, ptr %parameters, ptr %partial, ptr %combine, ptr %share, ptr %other, i64 %words, ptr %shared) alwaysinline convergent {
entry:
  %count.at = alloca i64
  call void %step(ptr %parameters, ptr %partial, ptr %count.at, i32 0, i64 0, i64 0, i64 0)
  %count = load i64, ptr %count.at
  %tid.x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %tid.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %ntid.x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %ntid.y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %ctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %nctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %lane = zext i32 %tid.x to i64
  %lanes = zext i32 %ntid.x to i64
  %team = zext i32 %tid.y to i64
  %start = call i64 @jacc.index(i32 %ctaid.x, i32 %ntid.y, i32 0)
  %teams = call i64 @jacc.index(i32 %nctaid.x, i32 %ntid.y, i32 0)
  %bytes = shl i64 %words, 2
  br label %test
test:
  %base = phi i64 [ %start, %entry ], [ %next, %advance ]
  %more = icmp slt i64 %base, %count
  br i1 %more, label %round, label %done
round:
  %iteration = add i64 %base, %team
  %busy = icmp slt i64 %iteration, %count
  call void @llvm.memset.p0.i64(ptr %share, i8 0, i64 %bytes, i1 false)
  br i1 %busy, label %take.share, label %meet
take.share:
  call void %step(ptr %parameters, ptr %partial, ptr %share, i32 1, i64 %iteration, i64 %lane, i64 %lanes)
  br label %meet
meet:
  call void @jacc.reduce_team(ptr %combine, ptr %share, ptr %other, i64 %words, ptr %shared, i32 %ntid.x)
  %leads = icmp eq i32 %tid.x, 0
  %finishes = and i1 %busy, %leads
  br i1 %finishes, label %finish, label %advance
finish:
  call void %step(ptr %parameters, ptr %partial, ptr %share, i32 2, i64 %iteration, i64 0, i64 0)
  br label %advance
advance:
  %next = add i64 %base, %teams
  br label %test
done:
  ret void
}
