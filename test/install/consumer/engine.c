/* A program of someone else's that needs only the engine. */
#include <stdio.h>
#include <string.h>
#include <weir/weir.h>

int main(void)
{
    return puts(weir_status_text(WEIR_OK)) < 0 || strcmp(weir_version(), WEIR_VERSION_STRING) != 0;
}
