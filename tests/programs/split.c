/* Two functions that split the work 70 to 30. */
#define SPIN(passes) for (int pass = 0; pass < (passes); pass++) __asm__ volatile("nop; nop; nop")

__attribute__((noipa)) void seventy(void)
{
    SPIN(7000);
}

__attribute__((noipa)) void thirty(void)
{
    SPIN(3000);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        seventy();
        thirty();
    }
    return 0;
}
