// One direction of the ring, at one FPGA: a stream to a neighbour, and one from the other. The sender starts with a
// credit for each place in the receiver's queue, and gets one back for each that is freed. So the receiver is always
// ready, and the link may be as long as it likes.
module weft_link #(
    parameter WIDTH = 32,
    parameter BITS = 8
) (
    input  wire             clock,
    input  wire             reset,

    input  wire [WIDTH-1:0] sent,
    input  wire             sent_valid,
    output wire             sent_ready,
    output wire [WIDTH-1:0] received,
    output wire             received_valid,
    input  wire             received_ready,

    output reg  [WIDTH-1:0] m_tdata,
    output reg              m_tvalid,
    input  wire             m_tready,
    input  wire             m_credit,
    input  wire [WIDTH-1:0] s_tdata,
    input  wire             s_tvalid,
    output wire             s_tready,
    output reg              s_credit
);
  reg  [BITS:0] credits;
  wire          sends = sent_valid && sent_ready;
  assign sent_ready = credits != 0 && (!m_tvalid || m_tready);
  assign s_tready   = 1'b1;

  weft_fifo #(.WIDTH(WIDTH), .BITS(BITS)) queue (
      .clock(clock), .reset(reset), .in(s_tdata), .in_valid(s_tvalid), .out(received), .out_valid(received_valid),
      .out_ready(received_ready));

  always @(posedge clock) begin
    if (sends) m_tdata <= sent;
    m_tvalid <= sends || (m_tvalid && !m_tready);
    credits <= credits + {{BITS{1'b0}}, m_credit} - {{BITS{1'b0}}, sends};
    s_credit <= received_valid && received_ready;
    if (reset) begin
      {m_tvalid, s_credit} <= 0;
      credits <= 1 << BITS;
    end
  end
endmodule
