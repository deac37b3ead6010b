// The arrays' memory: 2^BITS elements, in banks that take turns by address.
//
// Each reader has a port of its own, which takes 3 cycles. Each port reads its own copy of the banks.
// A beat has WRITES fields of {enable, address, value}, and takes a cycle for each field of its busiest bank. Of two
// fields with one address the higher wins.
module weft_memory #(
    parameter WIDTH = 32,
    parameter BITS = 8,
    parameter BANK_BITS = 1,
    parameter READS = 1,
    parameter WRITES = 1
) (
    input  wire                             clock,
    input  wire                             reset,
    input  wire [READS*BITS-1:0]            read_addresses,
    output reg  [READS*WIDTH-1:0]           read_values,
    input  wire [WRITES*(1+BITS+WIDTH)-1:0] beat,
    output wire                             is_ready,  // It always is, for beats of one field.
    output wire                             is_busy
);
  localparam BANKS = 1 << BANK_BITS, FIELD = 1 + BITS + WIDTH, ROW = BITS - BANK_BITS;
  // Left to make the copies itself, Yosys runs out of memory at ten ports or so. A memory too large for any chip is
  // only simulated, and there the ports share one copy.
  localparam COPIES = BITS < 22 ? READS : 1;

  reg  [WRITES*FIELD-1:0] held;
  reg  [WRITES-1:0]       pending, waiting;
  wire [WRITES-1:0]       chosen[0:BANKS-1];
  integer                 each;
  always @* begin
    waiting = pending;
    for (each = 0; each < BANKS; each = each + 1) waiting = waiting & ~chosen[each];
  end
  assign is_ready = WRITES == 1 || waiting == 0;
  assign is_busy  = pending != 0;

  integer field;
  always @(posedge clock) begin
    if (is_ready) held <= beat;
    for (field = 0; field < WRITES; field = field + 1)
      pending[field] <= !reset && (is_ready ? beat[field*FIELD+FIELD-1] : waiting[field]);
  end

  reg  [READS*BITS-1:0] asked;
  wire [WIDTH-1:0]      found[0:READS*BANKS-1];
  always @(posedge clock) asked <= read_addresses;

  genvar b, c, r;
  generate
    for (b = 0; b < BANKS; b = b + 1) begin : bank
      reg [WRITES-1:0]    own;
      reg [ROW+WIDTH-1:0] first, written;
      reg                 writes;
      integer             k;
      always @* begin
        {own, first} = 0;
        for (k = WRITES - 1; k >= 0; k = k - 1) begin
          if (pending[k] && held[k*FIELD+WIDTH+:BANK_BITS] == b) begin
            own = 1 << k;
            first = {held[k*FIELD+WIDTH+BANK_BITS+:ROW], held[k*FIELD+:WIDTH]};
          end
        end
      end
      assign chosen[b] = own;

      always @(posedge clock) {writes, written} <= {own != 0, first};
      for (c = 0; c < COPIES; c = c + 1) begin : copy
        reg [WIDTH-1:0] cells[0:(1<<ROW)-1];
        always @(posedge clock) if (writes) cells[written[WIDTH+:ROW]] <= written[WIDTH-1:0];
        for (r = c; r < READS; r = r + COPIES) begin : port
          reg [WIDTH-1:0] read;
          always @(posedge clock) if (asked[r*BITS+:BANK_BITS] == b) read <= cells[asked[r*BITS+BANK_BITS+:ROW]];
          assign found[r*BANKS+b] = read;
        end
      end
    end
    for (r = 0; r < READS; r = r + 1) begin : reader
      reg  [BANK_BITS-1:0] which;
      wire [WIDTH-1:0]     offered[0:BANKS-1];  // Indexing `found` itself would make a multiplexer over all ports.
      for (b = 0; b < BANKS; b = b + 1) begin : offer
        assign offered[b] = found[r*BANKS+b];
      end
      always @(posedge clock) begin
        which <= asked[r*BITS+:BANK_BITS];
        read_values[r*WIDTH+:WIDTH] <= offered[which];
      end
    end
  endgenerate
endmodule
