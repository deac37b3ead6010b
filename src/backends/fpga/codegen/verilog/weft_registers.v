// A core's AXI4-Lite registers, of 32 bits each, low word first.
//
//   0x00        write 1 to start; reads 1 until the last result has left
//   0x08, 0x0c  the clock cycles of the latest run
//   0x10, 0x14  those in which a pass through the pipeline began
//   0x20 on     the arguments
//
// A write during a run, or to any other address, changes nothing and is answered with SLVERR.
module weft_registers #(
    parameter WORDS = 1
) (
    input  wire                clock,
    input  wire                reset,

    input  wire [15:0]         awaddr,
    input  wire                awvalid,
    output reg                 awready,
    input  wire [31:0]         wdata,
    input  wire [3:0]          wstrb,
    input  wire                wvalid,
    output wire                wready,
    output reg  [1:0]          bresp,
    output reg                 bvalid,
    input  wire                bready,
    input  wire [15:0]         araddr,
    input  wire                arvalid,
    output wire                arready,
    output reg  [31:0]         rdata,
    output wire [1:0]          rresp,
    output reg                 rvalid,
    input  wire                rready,

    output reg                 start,
    input  wire                begins_pass,
    input  wire                finishes,
    output reg  [32*WORDS-1:0] arguments
);
  localparam FIRST = 8;  // The first argument's word.
  localparam [1:0] OKAY = 2'b00, SLVERR = 2'b10;

  reg        is_busy;
  reg [63:0] cycles, passes;

  wire [31:0] written = {18'd0, awaddr[15:2]};
  wire [31:0] read = {18'd0, araddr[15:2]};
  wire        unused = &{1'b0, awaddr[1:0], araddr[1:0]};
  wire        writes = awready && !is_busy && (written == 0 || (written >= FIRST && written < FIRST + WORDS));
  wire        starts = writes && written == 0 && wstrb[0] && wdata[0];

  wire [32*(FIRST+WORDS)-1:0] words = {arguments, 64'd0, passes, cycles, 63'd0, is_busy};

  assign wready  = awready;
  assign arready = !rvalid;
  assign rresp   = OKAY;

  always @(posedge clock) begin
    awready <= awvalid && wvalid && !awready && !bvalid;
    bvalid <= awready || (bvalid && !bready);
    if (awready) bresp <= writes ? OKAY : SLVERR;

    rvalid <= rvalid ? !rready : arvalid;
    if (!rvalid && arvalid) rdata <= read < FIRST + WORDS ? words[32*read+:32] : 0;

    start <= starts;
    is_busy <= starts || (is_busy && !finishes);
    if (is_busy) cycles <= cycles + 1;
    if (begins_pass) passes <= passes + 1;
    if (starts || reset) {cycles, passes} <= 0;

    if (reset) {awready, bvalid, rvalid, start, is_busy} <= 0;
  end

  // Byte by byte, for the strobes.
  integer k;
  reg [32*WORDS-1:0] updated;
  always @* begin
    updated = arguments;
    for (k = 0; k < 4 * WORDS; k = k + 1) if (written == FIRST + k / 4 && wstrb[k%4]) updated[8*k+:8] = wdata[8*(k%4)+:8];
  end
  always @(posedge clock) if (writes) arguments <= updated;
endmodule
