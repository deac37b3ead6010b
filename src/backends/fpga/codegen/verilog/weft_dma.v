// Moves `count` elements, at least one, between the memory from `address` on and the host's streams. There they are
// packed, little-endian, with 2^size bytes each, and the last beat is filled up.
module weft_dma #(
    parameter WIDTH = 32,
    parameter BITS = 8
) (
    input  wire                clock,
    input  wire                reset,
    input  wire                receives,
    input  wire                sends,
    input  wire [BITS-1:0]     address,
    input  wire [BITS:0]       count,
    input  wire [1:0]          size,
    output wire                is_busy,

    input  wire [63:0]         in,
    input  wire                in_valid,
    output wire                in_ready,
    output reg  [63:0]         out,
    output reg                 out_valid,
    output reg                 out_last,
    input  wire                out_ready,

    output wire [BITS-1:0]     read_address,
    input  wire [WIDTH-1:0]    read_value,
    output reg  [BITS+WIDTH:0] write
);
  reg             is_receiving, is_fetching, is_sending;
  reg  [BITS-1:0] at;
  reg  [BITS:0]   left, unsent;
  reg  [2:0]      place;  // Of the next element's first byte in its beat.
  reg  [63:0]     beat;
  reg             has_beat;
  wire [3:0]      next_place = {1'b0, place} + (4'd1 << size);

  wire             fetches, has_element, is_drained;
  wire [WIDTH-1:0] element;
  wire             packs = has_element && !out_valid;
  weft_fetch #(.WIDTH(WIDTH), .BITS(BITS)) fetch (
      .clock(clock), .reset(reset), .wants(is_fetching), .address(at), .takes(fetches), .read_address(read_address),
      .read_value(read_value), .out(element), .out_valid(has_element), .out_ready(packs), .is_empty(is_drained));

  // Elements are aligned in their beat, so each byte of one has only a few places to come from or go to.
  wire [63:0] wide = {{64 - WIDTH{1'b0}}, element};
  wire [63:0] repeated = size == 0 ? {8{wide[7:0]}} : size == 1 ? {4{wide[15:0]}} : size == 2 ? {2{wide[31:0]}} : wide;
  wire [63:0] unpacked = size == 0 ? {56'd0, beat[8*place+:8]} : size == 1 ? {48'd0, beat[16*place[2:1]+:16]} :
                         size == 2 ? {32'd0, beat[32*place[2]+:32]} : beat;
  wire        unused = &{1'b0, unpacked, is_drained};

  assign in_ready = is_receiving && !has_beat;
  assign is_busy  = is_receiving || is_sending;

  integer k;
  always @(posedge clock) begin
    if (!has_beat) beat <= in;
    has_beat <= has_beat ? !next_place[3] && left != 1 : in_ready && in_valid;
    write <= has_beat ? {1'b1, at, unpacked[WIDTH-1:0]} : 0;
    if (has_beat || fetches) begin
      at <= at + 1'b1;
      left <= left - 1'b1;
      if (left == 1) {is_receiving, is_fetching} <= 0;
    end
    if (has_beat || packs) place <= next_place[2:0];

    if (packs) begin
      for (k = 0; k < 8; k = k + 1) if (k[2:0] >= place) out[8*k+:8] <= repeated[8*k+:8];
      unsent <= unsent - 1'b1;
      out_last <= unsent == 1;
      out_valid <= next_place[3] || unsent == 1;
    end else if (out_valid && out_ready) begin
      out_valid <= 1'b0;
      if (out_last) is_sending <= 1'b0;
    end

    if (receives || sends) begin
      {is_receiving, is_fetching, is_sending} <= {receives, sends, sends};
      {at, left, unsent, place} <= {address, count, count, 3'd0};
    end
    if (reset) {is_receiving, is_fetching, is_sending, has_beat, out_valid} <= 0;
  end
endmodule
