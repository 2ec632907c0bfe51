#include "math/product_precisions.h"

void product_avx512(const Product *product, bool single) {
    run_product(product, single);
}
